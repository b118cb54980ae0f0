import { fold } from '../text/words.ts';

const NUMBER =
  /\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|dozen|hundred|thousand|million|half|zwei|drei|vier|fünf|sechs|sieben|acht|neun|zehn|zwölf)\b|[两二三四五六七八九十百千万]/i;
const TIME =
  /\d{3}|\d[:./-]\d|\d ?(?:[ap]\.?m\b|o.clock|uhr|h\b|st\b|nd\b|rd\b|th\b|[年月日点時世])|\d\. \S|\b(?:at|um) \d|\d (?:jan|feb|mar|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])|\bmay \d|\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun|to)day|tomorrow|tonight|noon|midnight|morning|evening|weekend|january|february|march|april|june|july|august|september|october|november|december|century|year|month|week|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch)s?\b|星期|周[一二三四五六日末]|[今明]天/i;
const PLACE =
  /\b(?:[Ii]n|[Aa]t|to|from|under|near|behind|inside|on the|next to) \D|\b(?:[Ss]treet|[Rr]oad|[Aa]ddress)\b/;

/** Questions that say what their answer looks like, in folded form. */
const SHAPES: [question: RegExp, answer: RegExp][] = [
  [
    /\bhow (?:many|much|long|old|far|big|large|high|tall)\b|\bwhat (?:percent|number)|\bwie ?(?:viel|lang|alt|hoch|gross)|\bcombien\b|\bcuant[oa]|\bquant[oiea]s?\b|\bhoeveel\b|сколько|多少|几|多[久长大]/,
    NUMBER,
  ],
  [
    /^(?:\w+ )?(?:when|wann|quand|cuando|quando|wanneer)\b|\b(?:what|which) (?:year|time|day|date|century|month|decade)\b|\bwelche[mns]? (?:jahr|tag|datum)|когда|什么时[候间]|何时|哪一?[年天]|いつ/,
    TIME,
  ],
  [/^where\b/, PLACE],
];

/** What a sentence must hold to answer the question, where the question says so: a number, a time or a place. */
export function answerShape(question: string): RegExp | undefined {
  const folded = fold(question).trim();
  return SHAPES.find(([asks]) => asks.test(folded))?.[1];
}

/** The word that narrows a question to one place or owner, as "office" does in "wifi at the office". */
export function narrowingWord(question: string): string | undefined {
  return /\b(?:at|in|of|for|im|beim?) (?:(?:the|my|your|our|de[mr]) )?(\w+)\W*$/.exec(fold(question))?.[1];
}
