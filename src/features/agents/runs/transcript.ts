import type { Parts } from '../../../gate/parts.ts';
import { redact } from '../../../policy/redaction.ts';
import { PLACEHOLDER } from '../../../policy/redaction/span.ts';
import { RUN_LIMITS, type RunEntry, type UnsentText } from '../../../protocol/runs.ts';

type Needs = Pick<Parts, 'store' | 'events'>;

/** More than is kept is searched, so that the cut cannot leave half a secret. */
const SEARCHED_CHARACTERS = 2 * RUN_LIMITS.entryCharacters;

/** What a run said and did, as it is stored. */
export class Transcript {
  readonly #core: Needs;
  readonly #run: string;
  #credential: string | undefined;
  #speech = '';

  constructor(core: Needs, run: string) {
    this.#core = core;
    this.#run = run;
  }

  /** The agent's own key need not look like a secret. */
  hide(credential: string | undefined): void {
    this.#credential = credential;
  }

  /** A secret can span chunks, so a message is stored only when it is whole. */
  hear(chunk: string): void {
    this.#speech += chunk.slice(0, SEARCHED_CHARACTERS - this.#speech.length);
  }

  endMessage(): void {
    const speech = this.#speech.trim();
    this.#speech = '';
    if (speech) this.add('text', speech);
  }

  add(kind: RunEntry['kind'], text: string): void {
    this.endMessage();
    this.#core.store.runs.append(this.#run, kind, kind === 'card' ? text : this.storable(text));
    setImmediate(() => this.#core.events.emit('run', this.#run));
  }

  /** Kept until it is delivered. It takes the place of the same text that was dropped before. */
  expect(prompt: string): void {
    const text = this.storable(prompt);
    const others = this.#unsent.filter((each) => !each.isDropped || ![text, prompt].includes(each.text));
    this.#core.store.runs.note(this.#run, { unsent: [...others, { text, isDropped: false }] });
    setImmediate(() => this.#core.events.emit('run', this.#run));
  }

  /** Prompts are delivered in the order in which they were expected. */
  deliver(prompt: string): void {
    const { database, runs } = this.#core.store;
    const first = this.#unsent.findIndex(({ isDropped }) => !isDropped);
    const unsent = this.#unsent.filter((_text, index) => index !== first);
    database.transaction(() => {
      runs.note(this.#run, { unsent, wasNeverPrompted: undefined });
      this.add('prompt', prompt);
    });
  }

  get #unsent(): UnsentText[] {
    return this.#core.store.runs.get(this.#run)!.details.unsent ?? [];
  }

  storable(text: string): string {
    const start = text.slice(0, SEARCHED_CHARACTERS);
    const searched = this.#credential ? start.replaceAll(this.#credential, PLACEHOLDER) : start;
    const kept = redact(searched, 'contacts');
    const isCut = kept.length > RUN_LIMITS.entryCharacters || text.length >= SEARCHED_CHARACTERS;
    return isCut ? `${kept.slice(0, RUN_LIMITS.entryCharacters)}\n[The rest was not kept.]` : kept;
  }
}
