import { fold, words } from '../../text/words.ts';

const NUMBER =
  /[\d٠-٩०-९๐-๙]|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|dozen|hundred|thousand|million|half|zwei|drei|vier|fünf|sechs|sieben|acht|neun|zehn|zwölf)\b|[两二三四五六七八九十百千万]/i;
const TIME =
  /\d{3}|\d[:./-]\d|\d ?(?:[ap]\.?m\b|o.clock|uhr|h\b|st\b|nd\b|rd\b|th\b|[年月日点時世])|\d\. \S|\b(?:at|um) \d|\d (?:jan|feb|mar|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])|\bmay \d|\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun|to)day|tomorrow|tonight|noon|midnight|morning|evening|weekend|january|february|march|april|june|july|august|september|october|november|december|century|year|month|week|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch)s?\b|星期|周[一二三四五六日末]|[今明]天/i;
const DURATION =
  /(?:\d|\b(?:an?|one|two|three|four|five|six|ten|few|half|eine?[nm]?|zwei|drei)\b|[一两二三四五六七八九十半几])[ +-]?(?:\w+ )?(?:(?:sec|min|hour|hr|day|week|month|year|decade|centur|sekund|stund|std|tag|woch|monat|jahr|heure|jour|semain|mois|hora|d[ií]a|semana|mes|año|ore|giorn|settiman|ann)|h\b|ans\b|个?(?:秒|分钟|小时|天|周|月|年))/i;
const PRICE =
  /[$€£¥] ?\d|\d[,.-]* ?(?:[$€£元块]|eur|usd|chf|dollar|pound)|\b(?:free|kostenlos|gratis|gratuit)|免费/i;
const DAY_OR_HOUR =
  /\d[:.]\d\d?(?:\.\d|\d)|\d{4}-\d\d-|\d ?(?:[ap]\.?m\b|uhr|[日点])|\d(?:\.|st|nd|rd|th)? (?:jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])/i;
const PLACE =
  /\b(?:[Ii]n|[Aa]t|to|from|under|near|behind|inside|on the|next to) \D|\b(?:[Ss]treet|[Rr]oad|[Aa]ddress)\b/;

const NARROWING = /\b(?:at|in|of|for|im|beim?) (?:(?:the|my|your|our|de[mr]) )?(\w+)\W*$/;
const NAME = /(?<=.)\p{Lu}\p{Ll}\p{L}*/gu;
/** As in "Hi Alice, …" and "…, Alice?" */
const ADDRESSED = /\p{Lu}\p{Ll}+[,!:]|, \p{Lu}\p{Ll}+[?!. ]*$/gu;
const ASKS_FOR_NAME =
  /\b(?:who|whom|whose|where|named?|called|quien(?:es)?|donde|qui|chi|quem|onde|cine|kim)\b|кто|где/;

/** Questions that say what their answer looks like, in folded form. */
const SHAPES: [question: RegExp, answer: RegExp][] = [
  [
    /\bhow (?:many|much|long|old|far|big|large|high|tall)\b|\bwhat (?:percent|number)|\bwie ?(?:viel|lang|alt|hoch|gross)|\bcombien\b|\bcuant[oa]|\bquant[oiea]s?\b|\bhoeveel\b|сколько|\bkac\b|\bbao (?:nhieu|lau)\b|\bcat[ei]\b|(?:^| )(?:ποσ(?:[αοη]|οι|εσ|ουσ)|كم) |कितन|กี่|เท่า(?:ไร|ไหร่|ใด)|多少|几|多[久长大]/,
    NUMBER,
  ],
  [
    /^(?:\w+ )?(?:when|wann|quand|cuando|quando|wanneer)\b|\b(?:what|which) (?:year|time|day|date|century|month|decade)\b|\bwelche[mns]? (?:jahr|tag|datum)|\b(?:que|quelle|che) (?:ano|annee|anno)\b|\bne zaman\b|\bhangi yil|\b(?:khi|nam) nao\b|когда|каком году|(?:^| )(?:ποτε|متى|कब) |เมื่อ(?:ไร|ไหร่|ใด)|ปีใด|什么时[候间]|何时|哪一?[年天]|いつ/,
    TIME,
  ],
  [/^where\b/, PLACE],
];

/** A closer description of the answer, which not every right one meets. */
const LIKELY: [question: RegExp, answer: RegExp][] = [
  [/\bhow long\b|\bwie lange\b|\bcombien de temps\b|\b[cq]uanto t(?:ie|e)mpo\b|多久|多长时间/, DURATION],
  [/\b(?:costs?|price|kostet|kosten|preis|coute|prix|cuesta|precio|costa|prezzo)\b|多少钱/, PRICE],
  [/\b(?:when (?:is|are|does|do)|what time|wann (?:ist|sind|geht|findet|beginnt|fangt))\b|几点/, DAY_OR_HOUR],
];
/** What is counted stands right after its number. */
const COUNTED = /\b(?:how many|wie ?viele|combien de|cuant[oa]s|quant[ie]) (\w{3,5})|几(\p{sc=Han})/u;

/** What a question says of its answer. */
export interface Shape {
  /** What a sentence must hold, where the question asks for a number, a time or a place. */
  answer?: RegExp;
  likely?: RegExp;
  isTime: boolean;
  /** The words that ask for it, as "which year" does. An answer seldom repeats them. */
  asking: string[];
  /** Whether the answer is likely to be the name of a person, a place or a thing. */
  isName: boolean;
  /** The word that narrows it to one place or owner, as "office" does in "wifi at the office". */
  narrowing?: string;
  /** The names that it asks about, folded. */
  names: string[];
}

export function shapeOf(question: string): Shape {
  const folded = fold(question).trim();
  const [asks, answer] = SHAPES.find(([pattern]) => pattern.test(folded)) ?? [];
  const [, counted, measure] = COUNTED.exec(folded) ?? [];
  const afterNumber = (counted ?? measure) && new RegExp(`\\d ?(?:[\\w-]+ ){0,2}${counted ?? measure}`, 'i');
  return {
    answer,
    likely: afterNumber || LIKELY.find(([pattern]) => pattern.test(folded))?.[1],
    isTime: answer === TIME,
    asking: words(asks?.exec(folded)?.[0] ?? ''),
    isName: ASKS_FOR_NAME.test(folded),
    narrowing: NARROWING.exec(folded)?.[1],
    names: namesIn(question.replace(ADDRESSED, ' ')).map(fold),
  };
}

/** The capitalised words of a text, but for its first. */
export function namesIn(text: string): string[] {
  return text.match(NAME) ?? [];
}
