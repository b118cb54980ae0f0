import type { Key } from 'node:readline';
import type { CardView } from '../../../protocol/cards.ts';
import type { Arguments } from '../../../protocol/catalog/catalog.ts';
import { DURATION_PATTERN } from '../catalog.baked.ts';
import { LIMITS } from '../../../protocol/limits.ts';

/** A key that comes this soon after the list changed was meant for what was there before. */
export const SETTLE_MS = 700;

export type Decision =
  | { method: 'approve'; input: Arguments<'approve'> }
  | { method: 'deny'; input: Arguments<'deny'> };
export type Field =
  | { type: 'note' | 'duration' | 'answer' }
  | { type: 'secret'; name: string; isRepeat?: true };

/** An answer in the making: its fields are typed one by one, and then "y" sends it. */
export interface Draft {
  decision: Decision;
  fields: Field[];
  typed: string;
}

export function addsRules({ decision, fields }: Draft): boolean {
  if (decision.method === 'deny') return false;
  return Boolean(decision.input.always ?? decision.input.for) || fields[0]?.type === 'duration';
}

function draftFor(card: CardView, letter: string | undefined): Draft | undefined {
  const { id } = card;
  const secrets = card.needs.map((name): Field => ({ type: 'secret', name }));
  // A slip in a new passphrase would lock the owner out for good.
  if (card.needs.includes('passphrase')) secrets.push({ type: 'secret', name: 'passphrase', isRepeat: true });
  const approval = (options: object, ...fields: Field[]): Draft => ({
    decision: { method: 'approve', input: { id, ...options } },
    fields: [...fields, ...secrets],
    typed: '',
  });
  if (letter === 'a') return card.kind === 'question' ? approval({}, { type: 'answer' }) : approval({});
  if (letter === 'f' && card.always.length > 0) return approval({}, { type: 'duration' });
  if (letter === 'A' && card.always.length > 0) return approval({ always: true });
  if (letter === 'l' && card.offersAllowance) return approval({ allowance: true });
  if (letter === 'd')
    return {
      decision: { method: 'deny', input: { id } },
      fields: card.kind === 'knock' ? [] : [{ type: 'note' }],
      typed: '',
    };
  return undefined;
}

/** What the keys mean. It reads no clock and no terminal. */
export class InboxState {
  cards: CardView[] = [];
  isOpen = false;
  draft: Draft | undefined;
  notice = '';
  /** The first line shown. Drawing keeps it within the text, and sets the size of a page. */
  scroll = 0;
  pageLines = 10;
  #selectedId: string | undefined;
  #changedAt = -Infinity;
  #isPasting = false;

  get selected(): CardView | undefined {
    return this.cards.find((card) => card.id === this.#selectedId);
  }

  /** The selection follows its card, and never moves to another by itself. */
  update(cards: CardView[], now: number): void {
    if (cards.map(({ id }) => id).join() !== this.cards.map(({ id }) => id).join()) this.#changedAt = now;
    this.cards = cards;
    if (this.#selectedId === undefined || this.selected) return;
    this.notice = `Card ${this.#selectedId} no longer waits.`;
    this.#deselect();
  }

  press(key: Key, now: number): Decision | 'quit' | undefined {
    if (key.ctrl && key.name === 'c') return 'quit';
    if (key.name === 'paste-start' || key.name === 'paste-end') this.#isPasting = key.name === 'paste-start';
    const isSettled = now - this.#changedAt >= SETTLE_MS;
    if (this.#isPasting && !this.draft?.fields[0]) return undefined;
    this.notice = '';
    if (key.name === 'escape' || key.name === 'left') this.#back();
    else if (this.draft?.fields[0]) this.#type(this.draft, this.draft.fields[0], key);
    else if (this.draft) return this.#confirm(this.draft, key, isSettled);
    else if (key.sequence === 'q' && this.isOpen) this.#back();
    else if (key.sequence === 'q') return isSettled ? 'quit' : undefined;
    else if (this.isOpen) this.#read(key);
    else this.#choose(key);
    return undefined;
  }

  #deselect(): void {
    [this.#selectedId, this.draft, this.isOpen] = [undefined, undefined, false];
  }

  #back(): void {
    if (this.draft) this.draft = undefined;
    else this.isOpen = false;
  }

  /** No letter selects, so the rest of a note whose card has gone does nothing. */
  #choose({ name }: Key): void {
    const index = this.cards.findIndex((card) => card.id === this.#selectedId);
    if (name === 'down') this.#selectedId = this.cards[Math.min(index + 1, this.cards.length - 1)]?.id;
    if (name === 'up') this.#selectedId = this.cards[Math.max(index - 1, 0)]?.id;
    if ((name === 'return' || name === 'right') && index >= 0) [this.isOpen, this.scroll] = [true, 0];
  }

  #move({ name = '' }: Key): void {
    const page = this.pageLines;
    const steps: Record<string, number> = {
      up: -1,
      down: 1,
      pageup: -page,
      pagedown: page,
      space: page,
      home: -Infinity,
      end: Number.MAX_SAFE_INTEGER,
    };
    this.scroll = Math.max(0, this.scroll + (steps[name] ?? 0));
  }

  #read(key: Key): void {
    this.#move(key);
    this.draft = draftFor(this.selected!, key.sequence);
    // Rules are shown in place of the card, from their first line.
    if (this.draft && addsRules(this.draft)) this.scroll = 0;
  }

  #type(draft: Draft, field: Field, { name, sequence = '' }: Key): void {
    if (name === 'return' && !this.#isPasting) this.#finishField(draft, field);
    else if (name === 'backspace') draft.typed = draft.typed.replace(/.$/u, '');
    // The lines of a pasted answer must not run together.
    else if (field.type === 'answer' && /^\s$/.test(sequence)) draft.typed += ' ';
    else if (/\p{Cc}/u.test(sequence)) return;
    else if (field.type === 'note' && draft.typed.length >= LIMITS.summaryCharacters)
      this.notice = `A note holds at most ${LIMITS.summaryCharacters} characters.`;
    else if (field.type === 'answer' && draft.typed.length >= LIMITS.wholeCharacters)
      this.notice = `An answer holds at most ${LIMITS.wholeCharacters} characters.`;
    else draft.typed += sequence;
  }

  #finishField(draft: Draft, field: Field): void {
    const { decision, typed } = draft;
    if (decision.method === 'deny') decision.input.note = typed.trim() || undefined;
    else if (field.type === 'answer') {
      if (!typed.trim()) return;
      decision.input.answer = typed.trim();
    } else if (field.type === 'secret' && field.isRepeat && typed !== decision.input.secrets?.[field.name]) {
      this.notice = 'The two differ. Nothing was decided.';
      this.draft = undefined;
    } else if (field.type === 'secret')
      decision.input.secrets = { ...decision.input.secrets, [field.name]: typed };
    else if (new RegExp(DURATION_PATTERN).test(typed.trim() || '1h'))
      decision.input.for = typed.trim() || '1h';
    else {
      this.notice = 'It must look like 30m, 2h or 7d.';
      return;
    }
    draft.fields.shift();
    draft.typed = '';
  }

  #confirm({ decision }: Draft, key: Key, isSettled: boolean): Decision | undefined {
    this.#move(key);
    if (key.sequence === 'n') this.#back();
    if (key.sequence !== 'y') return undefined;
    if (!isSettled) {
      this.notice = 'The list has just changed, so that key did not count. Press it again.';
      return undefined;
    }
    this.#deselect();
    return decision;
  }
}
