import { emitKeypressEvents, type Key } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { styleText } from 'node:util';
import type { CardView } from '../../../protocol/cards.ts';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { NuncioError, asNuncioError } from '../../../protocol/errors.ts';
import { visible } from '../../../protocol/visible.ts';
import type { Client } from '../../../system/control-client.ts';
import type { Invocation } from '../invocation.ts';
import { mutter, say, styled } from '../terminal.ts';
import { type Size, type Line, frameOf } from './frame.ts';
import { type Decision, InboxState } from './inbox-state.ts';

const RETRY_MS = 500;

/** The waiting cards whenever they change, and nothing while the node is down. It signs in again by itself. */
async function* followInbox(
  first: Client,
  invocation: Invocation,
  signal?: AbortSignal,
): AsyncGenerator<{ client: Client; cards: CardView[] } | undefined> {
  let client: Client | undefined = first;
  let version: string | undefined;
  for (;;) {
    if (signal?.aborted) return;
    try {
      client ??= await invocation.connect();
      const inbox = await client.call('inbox.watch', { version });
      version = inbox.version;
      yield { client, cards: inbox.items };
    } catch (error) {
      if (signal?.aborted) return;
      if (!(error instanceof NuncioError) || error.code !== 'not-running') throw error;
      invocation.disconnect();
      if (client) yield undefined;
      [client, version] = [undefined, undefined];
      await sleep(RETRY_MS);
    }
  }
}

const { stdin, stdout } = process;

/** The alternate screen, without a cursor, and with pasted text marked as such. */
const ENTER = '\u001B[?1049h\u001B[?25l\u001B[?2004h';
const LEAVE = '\u001B[?2004l\u001B[?25h\u001B[?1049l';
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

function paint(line: Line): string {
  // Highlights are no colours, and stay where colours are turned off.
  return line
    .map(({ text, style }) =>
      style ? styleText(style, visible(text), { validateStream: style !== 'inverse' }) : visible(text),
    )
    .join('');
}

interface Listener {
  onKey(key: Key): void;
  onResize(): void;
  onEnd(): void;
}

/** Holds the terminal until it is disposed of, or the process ends. */
class Screen {
  readonly #undo = new DisposableStack();
  #isShown = false;

  constructor(listener: Listener) {
    emitKeypressEvents(stdin);
    stdin.setRawMode(true).resume();
    this.#undo.defer(() => stdin.setRawMode(false).pause());
    this.#undo.defer(() => this.hide());
    this.#listen(stdin, 'keypress', (_text, key) => listener.onKey(key as Key));
    this.#listen(stdin, 'end', () => listener.onEnd());
    this.#listen(stdout, 'resize', () => listener.onResize());
    this.#listen(process, 'exit', () => this.hide());
    for (const signal of SIGNALS) this.#listen(process, signal, () => listener.onEnd());
  }

  #listen(source: NodeJS.EventEmitter, event: string, listener: (...values: unknown[]) => void): void {
    source.on(event, listener);
    this.#undo.defer(() => source.off(event, listener));
  }

  get size(): Size {
    return { columns: (stdout.columns || 80) - 1, rows: stdout.rows || 24 };
  }

  draw(lines: Line[]): void {
    if (this.#undo.disposed) return;
    const rows = lines.map((line, row) => `\u001B[${row + 1};1H\u001B[2K${paint(line)}`);
    stdout.write(`${this.#isShown ? '' : ENTER}${rows.join('')}`);
    this.#isShown = true;
  }

  /** Back to the ordinary screen, until the next drawing. */
  hide(): void {
    if (this.#isShown) stdout.write(LEAVE);
    this.#isShown = false;
  }

  [Symbol.dispose](): void {
    this.#undo.dispose();
  }
}

const NODE_IS_DOWN = 'The node has stopped. Waiting for it to come back.';

interface Printers {
  showCard(card: CardView): void;
  showOutcome(approved: Output<'approve'>, typed?: string): void;
}

export function watchInbox(client: Client, invocation: Invocation, printers: Printers): Promise<void> {
  const isInteractive = process.stdin.isTTY && process.stdout.isTTY && process.env['TERM'] !== 'dumb';
  return (isInteractive && !invocation.isJson ? interact : printNewCards)(client, invocation, printers);
}

async function printNewCards(client: Client, invocation: Invocation, printers: Printers): Promise<void> {
  let printed = new Set<string>();
  for await (const inbox of followInbox(client, invocation)) {
    if (!inbox) {
      mutter(NODE_IS_DOWN);
      continue;
    }
    for (const card of inbox.cards) {
      if (!printed.has(card.id)) invocation.report(card, (each) => printers.showCard(each));
    }
    printed = new Set(inbox.cards.map((card) => card.id));
  }
}

async function interact(first: Client, invocation: Invocation, printers: Printers): Promise<void> {
  const state = new InboxState();
  const ended = new AbortController();
  let client: Client | undefined = first;
  let isShowingResult = false;
  using screen = new Screen({ onKey, onResize: draw, onEnd: end });

  function draw(): void {
    if (!client) state.notice = NODE_IS_DOWN;
    if (!isShowingResult) screen.draw(frameOf(state, screen.size));
  }

  function end(): void {
    ended.abort();
    invocation.disconnect();
  }

  function onKey(key: Key): void {
    const action = isShowingResult && !key.ctrl ? undefined : state.press(key, performance.now());
    isShowingResult = false;
    if (action === 'quit') return end();
    if (action && client) void send(client, action).catch(showFailure).then(draw);
    draw();
  }

  function showFailure(error: unknown): void {
    state.notice = asNuncioError(error).message;
  }

  async function send(node: Client, decision: Decision): Promise<void> {
    state.notice = 'Sending…';
    if (decision.method === 'deny') {
      state.notice = `Denied: ${(await node.call('deny', decision.input)).card.summary}`;
      return;
    }
    const approved = await node.call('approve', decision.input);
    state.notice = `Approved: ${approved.card.summary}`;
    if (!decision.input.answer && Object.keys(approved.result ?? {}).length === 0) return;
    // A result, such as an invite, is there to be copied, so it goes where the terminal keeps it.
    isShowingResult = true;
    screen.hide();
    printers.showOutcome(approved, decision.input.answer);
    say(styled('cyan', 'Press a key to go back to the inbox.'));
  }

  for await (const inbox of followInbox(first, invocation, ended.signal)) {
    if (ended.signal.aborted) return;
    if (!client) state.notice = '';
    client = inbox?.client;
    if (inbox) state.update(inbox.cards, performance.now());
    draw();
  }
}
