const MOST_REMEMBERED = 100_000;

/** A pure function of a word that keeps its results, up to a bound. */
export function remembered(compute: (word: string) => string): (word: string) => string {
  const results = new Map<string, string>();
  return (word) => {
    let result = results.get(word);
    if (result === undefined) {
      if (results.size >= MOST_REMEMBERED) results.clear();
      // A copy, since a substring would keep its whole document in memory.
      const copy = Buffer.from(word, 'utf16le').toString('utf16le');
      result = compute(copy);
      results.set(copy, result);
    }
    return result;
  };
}

const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;
const PLAIN_WORD = /[a-z0-9]+/g;
/** Anything but ASCII, dashes and quotation marks. */
const BEYOND_PLAIN = /[^ -~\s\u2010-\u2027]/;
/** Lower-case ASCII and the common Chinese characters are folded already. */
const UNFOLDED = /[\x80-\u4dff\ua000-\uffff]+/g;
const LONGEST_REMEMBERED = 24;
/** But for the mark of the Cyrillic й, which is a letter of its own to the stemmers. */
const ACCENTS_AND_INVISIBLES =
  /(?!(?<=и)\u0306)[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]|\p{Default_Ignorable_Code_Point}/gu;
const LONGEST_WORD = 64;
/** In "Wi-Fi" and "e-mail", which are written without it just as often. */
const OPTIONAL_HYPHEN = /[-\u2010](?<=(?:^|[^\p{L}\p{N}-])(?:e|[a-z]{2}).)(?=[a-z]{2})/gu;

/** Letters that Unicode does not take apart, as people type them on a keyboard that lacks them. */
const PLAIN_LETTERS: Record<string, string> = {
  ß: 'ss',
  ø: 'o',
  æ: 'ae',
  œ: 'oe',
  ł: 'l',
  đ: 'd',
  ı: 'i',
  ς: 'σ',
};
const SPECIAL_LETTER = new RegExp(`[${Object.keys(PLAIN_LETTERS).join('')}]`, 'g');

const SYLLABIC = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}ー`;
const UNSPACED = String.raw`\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const SYLLABIC_START = new RegExp(`^[${SYLLABIC}]`, 'u');
const UNSPACED_START = new RegExp(`^[${UNSPACED}]`, 'u');
const NEEDS_SPLITTING = new RegExp(`[${SYLLABIC}${UNSPACED}]`, 'u');
const SCRIPT_RUN = new RegExp(`[${SYLLABIC}]+|[${UNSPACED}]+|[^${SYLLABIC}${UNSPACED}]+`, 'gu');

const segmenter = new Intl.Segmenter('und', { granularity: 'word' });

function foldRun(run: string): string {
  return (
    run
      .normalize('NFKD')
      .toLowerCase()
      .replace(ACCENTS_AND_INVISIBLES, '')
      .replace(SPECIAL_LETTER, (letter) => PLAIN_LETTERS[letter] ?? letter)
      .normalize('NFC')
      // The dictionary that splits Thai knows this vowel only in one piece.
      .replaceAll('\u0e4d\u0e32', '\u0e33')
  );
}
const foldShortRun = remembered(foldRun);

/** Lower case, without accents, ligatures or invisible characters. */
export function fold(text: string): string {
  return text
    .toLowerCase()
    .replace(UNFOLDED, (run) => (run.length > LONGEST_REMEMBERED ? foldRun(run) : foldShortRun(run)));
}

/** Thai and its neighbours, which are split by dictionary. */
export function isUnspaced(word: string): boolean {
  return UNSPACED_START.test(word);
}

/** Chinese, Japanese and Korean, which are matched by characters and pairs of characters. */
export function isSyllabic(word: string): boolean {
  return word.charCodeAt(0) >= 0x1100 && SYLLABIC_START.test(word);
}

/** Splits by dictionary. In pieces, because the segmenter's time grows with the square of the length. */
export function segment(run: string): string[] {
  const pieces = run.match(/.{1,400}/gsu) ?? [];
  return pieces.flatMap((piece) => Array.from(segmenter.segment(piece), (part) => part.segment));
}

/** The folded words of a text. A run of syllabic characters stays one word. */
export function words(text: string): string[] {
  return wordsOfFolded(fold(text));
}

export function wordsOfFolded(text: string): string[] {
  const folded = text.replace(OPTIONAL_HYPHEN, '');
  if (!BEYOND_PLAIN.test(folded)) return (folded.match(PLAIN_WORD) ?? []).map(shorten);
  const found = folded.match(WORD) ?? [];
  if (!NEEDS_SPLITTING.test(folded)) return found.map(shorten);
  return found
    .flatMap((word) => word.match(SCRIPT_RUN) ?? [])
    .flatMap((run) => (isUnspaced(run) ? segment(run) : isSyllabic(run) ? run : shorten(run)));
}

function shorten(word: string): string {
  return word.length > LONGEST_WORD ? word.slice(0, LONGEST_WORD).toWellFormed() : word;
}

/** Each character of a run, and each pair of neighbours. */
export function charactersAndPairs(run: string): { characters: string[]; pairs: string[] } {
  const characters = Array.from(run);
  return { characters, pairs: characters.slice(1).map((character, index) => characters[index] + character) };
}
