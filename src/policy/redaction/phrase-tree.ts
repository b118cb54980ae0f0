export interface Phrase<Tag> {
  text: string;
  tag: Tag;
  /** Whether it may be the end of a compound, and whether its start. */
  endsWord: boolean;
  startsWord: boolean;
}

export interface Occurrence<Tag> {
  start: number;
  end: number;
  tags: Tag[];
}

/** Latin, Greek and Cyrillic come before this code. Other scripts here have no gaps between words. */
const ALPHABETS_END = 0x530;
const characters = Array.from({ length: ALPHABETS_END }, (_, code) => String.fromCharCode(code));
const IS_LETTER = Uint8Array.from(characters, (each) => Number(each.toLowerCase() !== each.toUpperCase()));

/** The commonest characters have the lowest symbols, so that a small table holds most of the tree. */
const COMMON = 'abcdefghijklmnopqrstuvwxyz ';
const SYMBOLS = Uint16Array.from(characters, (each) => {
  const folded = each === '-' ? ' ' : each.toLowerCase().charAt(0);
  return COMMON.includes(folded) ? COMMON.indexOf(folded) : COMMON.length + folded.charCodeAt(0);
});
const PLURAL = COMMON.indexOf('s');
const [NOWHERE, AT_WORD_START, IN_WORD] = [0, 1, 2];

/** Strings come in many inner forms, and `charCodeAt` is slow where it has met them all. */
function codesOf(text: string): Uint16Array {
  const { buffer, byteOffset } = Buffer.from(text, 'utf16le');
  return new Uint16Array(buffer, byteOffset, text.length);
}

function symbolAt(text: Uint16Array, at: number): number {
  const code = text[at]!;
  return code < ALPHABETS_END ? SYMBOLS[code]! : COMMON.length + code;
}

function isLetterAt(text: Uint16Array, at: number): boolean {
  const code = at < text.length ? text[at]! : 0;
  return code < ALPHABETS_END && IS_LETTER[code] === 1;
}

/** Finds many phrases in one pass, which takes no longer as they grow in number. */
export class PhraseTree<Tag> {
  readonly #common: Uint32Array;
  readonly #rare = new Map<number, Map<number, number>>();
  readonly #ends: ({ tags: Tag[]; startsWord: boolean } | undefined)[] = [undefined, undefined, undefined];

  constructor(phrases: Phrase<Tag>[]) {
    const mostBranches = phrases.reduce(
      (sum, { text, endsWord }) => sum + text.length * (endsWord ? 2 : 1),
      3,
    );
    this.#common = new Uint32Array(mostBranches * COMMON.length);
    for (const phrase of phrases) {
      this.#add(AT_WORD_START, phrase);
      if (phrase.endsWord) this.#add(IN_WORD, phrase);
    }
  }

  /** The longest phrase at each place: sorted, and not overlapping. */
  find(written: string): Occurrence<Tag>[] {
    const text = codesOf(written);
    const found: Occurrence<Tag>[] = [];
    let followsLetter = false;
    for (let start = 0; start < text.length; start++) {
      const isLetter = isLetterAt(text, start);
      const branch = this.#next(followsLetter && isLetter ? IN_WORD : AT_WORD_START, symbolAt(text, start));
      followsLetter = isLetter;
      const longest = branch === NOWHERE ? undefined : this.#longestFrom(branch, text, start);
      if (!longest) continue;
      found.push(longest);
      start = longest.end - 1;
      followsLetter = isLetterAt(text, start);
    }
    return found;
  }

  #longestFrom(first: number, text: Uint16Array, start: number): Occurrence<Tag> | undefined {
    let longest: Occurrence<Tag> | undefined;
    for (let branch = first, end = start + 1; branch !== NOWHERE; end++) {
      const symbol = end < text.length ? symbolAt(text, end) : undefined;
      const phrase = this.#ends[branch];
      if (phrase) {
        const last = symbol === PLURAL && !isLetterAt(text, end + 1) ? end : end - 1;
        const isWhole = !isLetterAt(text, last) || !isLetterAt(text, last + 1);
        if (isWhole || phrase.startsWord) longest = { start, end: last + 1, tags: phrase.tags };
      }
      branch = symbol === undefined ? NOWHERE : this.#next(branch, symbol);
    }
    return longest;
  }

  #next(branch: number, symbol: number): number {
    const next =
      symbol < COMMON.length
        ? this.#common[branch * COMMON.length + symbol]
        : this.#rare.get(symbol)?.get(branch);
    return next ?? NOWHERE;
  }

  #add(root: number, { text: written, tag, startsWord }: Phrase<Tag>): void {
    const text = codesOf(written);
    let branch = root;
    for (let at = 0; at < text.length; at++) {
      const symbol = symbolAt(text, at);
      const next = this.#next(branch, symbol) || this.#ends.push(undefined) - 1;
      if (symbol < COMMON.length) this.#common[branch * COMMON.length + symbol] = next;
      else this.#rare.set(symbol, (this.#rare.get(symbol) ?? new Map()).set(branch, next));
      branch = next;
    }
    const phrase = (this.#ends[branch] ??= { tags: [], startsWord });
    phrase.tags.push(tag);
    phrase.startsWord ||= startsWord;
  }
}
