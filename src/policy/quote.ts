import { LIMITS } from '../protocol/limits.ts';
import type { Fallback } from '../protocol/model.ts';
import { fold, words } from '../text/words.ts';

/** The languages are not told apart. A word that means something else in another only costs a short answer. */
const WORDS = new Set(
  words(
    [
      'yes no not never none nor neither nothing nobody nowhere cannot dont without except unless avoid instead stop',
      'forbidden banned prohibited myth myths old outdated wrong false true canceled cancelled',
      'ja nein nicht nichts nie niemals niemand weder kein keine keinen keinem keiner keines ohne außer statt',
      'verboten meiden vermeiden falsch veraltet abgesagt',
      'oui non ne pas jamais rien aucun aucune ni sans sauf éviter évitez interdit faux annulé',
      'sí nunca jamás nada nadie ningún ninguno ninguna tampoco sin excepto evitar evite prohibido falso cancelado',
      'mai niente nessun nessuno nessuna senza tranne evitare vietato sim não nem nenhum nenhuma sem exceto proibido',
      'nee niet geen nooit niets zonder behalve verboden nej inte icke ej aldrig ingen inget inga utan',
      'nei ikke ikkje aldri intet uden uten kyllä ei eivät älä älkää ilman koskaan',
      'да нет не ни никогда нельзя без кроме запрещено так ні ніколи крім никога няма',
      'evet hayır değil değildir yok yoktur asla hiç sakın yasak hariç igen soha tilos nincs nélkül',
      'نعم لا لم لن ليس ليست ولا غير بدون دون أبدا ممنوع ναι όχι δεν μη μην ποτέ χωρίς',
      'हाँ हां नहीं न ना मत बिना այո ոչ չի չէ մի երբեք առանց ya tidak tak bukan jangan belum tanpa dilarang',
      'taip nėra niekada negalima da nu niciodată fără interzis vâng không chưa đừng chẳng cấm',
    ].join(' '),
  ),
);

/** Contractions, an empty box, a cross, and the scripts that have no spaces. */
const MARKS =
  /n['’]t\b|\bn['’]\p{L}|\[ \]|[☐✗✘❌🚫⛔]|[不没沒无無非未否勿别別禁忌莫免]|ない|なし|ません|ず|だめ|ダメ|はい|いいえ|ไม่|ห้าม|อย่า(?!ง)|ใช่/u;

/** Whether a text says yes, no or not, which can turn round everything near it. */
function hasVerdict(text: string): boolean {
  return MARKS.test(fold(text)) || words(text).some((word) => WORDS.has(word));
}

interface Span {
  start: number;
  end: number;
}

type Checked = { answer: string; byModel: true } | { answer: string; fallback: Fallback };

const segmenter = new Intl.Segmenter('und', { granularity: 'word' });
const NUMBER = /[\p{N}〇一二两三四五六七八九十百千万半]/u;
/** A stop beside a number may belong to it, as in "max. 3", "3. Mai" and "1, 2 or 3". */
const CLAUSE = /(?:[^\n,;.!，。；！]|[,;.!](?=\S| \p{N})|(?<=\p{N})[,;.!])+/gu;
/** What no space divides, such as "gluten-free". Scripts without spaces are left to the segmenter. */
const COMPOUND = /[\p{L}\p{M}]+(?:[-‐/][\p{L}\p{M}]+)+/gu;
/** A gap, or the empty line before a second piece. */
const SEVERAL_PLACES = /\[…\]|\n\n/;

function wordsIn(text: string): (Span & { word: string })[] {
  return Array.from(segmenter.segment(text))
    .filter(({ isWordLike }) => isWordLike)
    .map(({ segment, index }) => ({ word: fold(segment), start: index, end: index + segment.length }));
}

/** Where the answer's words stand in the extract: all of them, in order, and with none between. */
function placeOf(written: string, extract: string): Span | undefined {
  const [wanted, own] = [wordsIn(written), wordsIn(extract)];
  const first = own.findIndex((_, at) => wanted.every(({ word }, next) => own[at + next]?.word === word));
  if (wanted.length === 0 || first < 0) return undefined;
  return { start: own[first]!.start, end: own[first + wanted.length - 1]!.end };
}

/** A number takes its whole clause along, and so its sign, unit, range and bound. */
function widened({ start, end }: Span, extract: string): Span {
  const numbered = [...extract.matchAll(CLAUSE)].filter(([clause]) => NUMBER.test(clause));
  const touched = [...numbered, ...extract.matchAll(COMPOUND)]
    .map(({ index, 0: text }) => ({ start: index, end: index + text.length }))
    .filter((whole) => whole.start < end && whole.end > start);
  return {
    start: Math.min(start, ...touched.map((whole) => whole.start)),
    end: Math.max(end, ...touched.map((whole) => whole.end)),
  };
}

/**
 * The one check of a model's answer: it must quote the extract, which then follows it whole. The words that leave are
 * the extract's own copy, so a model can point but cannot write. Words merely drawn from the extract or the question
 * would not do: they can swap who did what, or turn "Can she?" into "She can".
 */
export function withQuote(extract: string, written: string): Checked {
  const place = placeOf(written, extract);
  if (!place) return { answer: extract, fallback: 'uncited' };
  const { start, end } = widened(place, extract);
  if (hasVerdict(`${extract.slice(0, start)} ${extract.slice(end)}`))
    return { answer: extract, fallback: 'negation' };
  const quote = extract.slice(start, end).trim();
  // Cut out, a verdict could pass for the answer to anything, and words from one of several places for another's.
  const needsContext = hasVerdict(extract) || SEVERAL_PLACES.test(extract);
  if (needsContext || quote.length > extract.length / 2) return { answer: extract, byModel: true };
  const answer = `${quote}\n\n${extract}`;
  return answer.length > LIMITS.summaryCharacters
    ? { answer: extract, fallback: 'no-room' }
    : { answer, byModel: true };
}
