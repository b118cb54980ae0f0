import type { Key } from 'node:readline';
import type { CardView } from '../../../protocol/cards.ts';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { asNuncioError } from '../../../protocol/errors.ts';
import type { Client } from '../../../system/control-client.ts';
import type { Invocation } from '../invocation.ts';
import { mutter, say, styled } from '../terminal.ts';
import { followInbox } from './follow.ts';
import { frameOf } from './frame.ts';
import { type Decision, InboxState } from './inbox-state.ts';
import { Screen } from './screen.ts';

const NODE_IS_DOWN = 'The node has stopped. Waiting for it to come back.';

interface Printers {
  showCard(card: CardView): void;
  showOutcome(approved: Output<'approve'>): void;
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
    if (Object.keys(approved.result ?? {}).length === 0) return;
    // A result, such as an invite, is there to be copied, so it goes where the terminal keeps it.
    isShowingResult = true;
    screen.hide();
    printers.showOutcome(approved);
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
