import { emitKeypressEvents, type Key } from 'node:readline';
import { styleText } from 'node:util';
import { visible } from '../../../protocol/visible.ts';
import type { Size } from './frame.ts';
import type { Line } from './lines.ts';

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
export class Screen {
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
