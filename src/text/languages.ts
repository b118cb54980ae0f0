import { stemmer as arabic } from '@orama/stemmers/arabic';
import { stemmer as armenian } from '@orama/stemmers/armenian';
import { stemmer as bulgarian } from '@orama/stemmers/bulgarian';
import { stemmer as danish } from '@orama/stemmers/danish';
import { stemmer as dutch } from '@orama/stemmers/dutch';
import { stemmer as english } from '@orama/stemmers/english';
import { stemmer as finnish } from '@orama/stemmers/finnish';
import { stemmer as french } from '@orama/stemmers/french';
import { stemmer as german } from '@orama/stemmers/german';
import { stemmer as greek } from '@orama/stemmers/greek';
import { stemmer as hungarian } from '@orama/stemmers/hungarian';
import { stemmer as indian } from '@orama/stemmers/indian';
import { stemmer as indonesian } from '@orama/stemmers/indonesian';
import { stemmer as italian } from '@orama/stemmers/italian';
import { stemmer as lithuanian } from '@orama/stemmers/lithuanian';
import { stemmer as norwegian } from '@orama/stemmers/norwegian';
import { stemmer as portuguese } from '@orama/stemmers/portuguese';
import { stemmer as romanian } from '@orama/stemmers/romanian';
import { stemmer as russian } from '@orama/stemmers/russian';
import { stemmer as spanish } from '@orama/stemmers/spanish';
import { stemmer as swedish } from '@orama/stemmers/swedish';
import { stemmer as turkish } from '@orama/stemmers/turkish';
import { stemmer as ukrainian } from '@orama/stemmers/ukrainian';
import stopword from 'stopword';
import { type Language, LANGUAGES } from '../protocol/jobs.ts';
import { remembered, charactersAndPairs, fold, isSyllabic } from './words.ts';

/** Each verb, then its past forms. Those that are common words of their own, such as "left" and "rose", are left out. */
const VERBS = `arise arose arisen, become became, begin began begun, blow blew blown, break broke broken, bring brought,
  build built, buy bought, catch caught, choose chose chosen, deal dealt, die died dying, dig dug, draw drew drawn,
  drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought,
  find found, flee fled, fly flew flown, forbid forbade forbidden, forget forgot forgotten, freeze froze frozen,
  give gave given, go went gone, grow grew grown, hang hung, hear heard, hide hid hidden, hold held, keep kept,
  know knew known, lay laid, lead led, lend lent, lose lost, mean meant, meet met, pay paid, ride rode ridden,
  run ran, seek sought, sell sold, send sent, shoot shot, show shown, sing sang sung, sink sank sunk, sit sat,
  sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen, strike struck, swim swam swum,
  take took taken, teach taught, tell told, think thought, throw threw thrown, understand understood, wake woke woken,
  wear wore worn, win won, withdraw withdrew withdrawn, write wrote written`;

/** "When did we buy it?" is answered with "bought", which no stemmer takes back to "buy". */
const PLAIN_VERB = new Map(
  VERBS.split(/,\s+/).flatMap((forms) => {
    const [verb = '', ...past] = forms.split(' ');
    return past.map((form) => [form, verb]);
  }),
);

interface Profile {
  stem: (word: string) => string;
  stopWords: Set<string>;
}

const COMPOUNDING = new Set<Language>(['de', 'nl', 'sv', 'da', 'no', 'fi', 'hu']);
const END_LETTERS = 4;
/** The article with "and", "so" or "for" written onto it, which the stemmer leaves or cuts wrongly. */
const ARABIC_BEFORE_ARTICLE = /^(?:[وف]ال|و?لل)(?=.{3})/;
/** The German list also holds numbers, nouns and adjectives, which a question may well turn on. */
const GERMAN_CONTENT_WORD =
  /^(?:jahr|zeit|tag|mensch|teil|recht|ende|gro|klein|gut|lang|neu|hoch|erst|zwei|drei|dritt|vier|fünf|sechs|sieb|acht|zehn)/;

/** The stemmer cuts some words to a letter or two and leaves verbs whole, so its stem is held to four or five letters. */
function turkishStem(word: string): string {
  if (/\d/.test(word)) return word;
  const letters = turkish(word).length > 4 ? 5 : 4;
  // A last k softens to ğ before an ending.
  return word.slice(0, letters).toWellFormed().replace(/g$/, 'k');
}

/** `asking` holds the words that only make a sentence a question, which lists drawn from prose lack. */
function profile(stemmer: (word: string) => string, stopWords: string[], asking = ''): Profile {
  const stem = remembered((word) => fold(stemmer(word)) || word);
  return { stem, stopWords: new Set([...stopWords, ...asking.split(' ')].map(fold)) };
}

const PROFILES: Record<Language, Profile> = {
  en: profile(
    (word) => english(PLAIN_VERB.get(word) ?? word),
    stopword.eng,
    'when why whom whose does doing done will shall not its she us so s t d ll re ve hey hi hello thanks please remind remember again tell know anything something whats kind type called',
  ),
  de: profile(
    german,
    stopword.deu.filter((word) => !GERMAN_CONTENT_WORD.test(word)),
    'wofür womit wodurch worauf woraus worin worum wovon wozu wonach bitte',
  ),
  fr: profile(french, stopword.fra, 'quand quoi comment combien pourquoi lequel laquelle'),
  es: profile(
    spanish,
    stopword.spa,
    'es son fue fueron era eran está están estaba ser ha han había hay este esta estos estas esa tiene tenía hace hizo puede tipo llama cuánto cuánta cuántos cuántas cuáles quiénes adónde',
  ),
  it: profile(italian, stopword.ita, 'quando cosa qual quale quali quanto quanti quante'),
  pt: profile(portuguese, stopword.por, 'quando onde qual quais quanto quantos quantas é foi'),
  nl: profile(dutch, stopword.nld, 'wanneer waar waarom welk welke wie hoeveel'),
  sv: profile(swedish, stopword.swe),
  da: profile(danish, stopword.dan, 'hvornår hvorfor'),
  no: profile(norwegian, stopword.nob),
  fi: profile(finnish, stopword.fin, 'milloin'),
  ru: profile(
    russian,
    stopword.rus,
    'сколько почему зачем откуда какие какое каком каких каким какого какую каков какова каковы кем кого кому чему который которая которое которые является называется',
  ),
  tr: profile(
    turkishStem,
    stopword.tur,
    'kaç kaçta kaçtır hangi hangisi hangisidir nedir neydi neler nelerdir kimdir kimdi kimin kimde neresi neresidir nerededir nereden zaman',
  ),
  // The stemmer is for the Latin words in such a text.
  zh: profile(
    english,
    stopword.zho,
    '什么 多少 哪里 哪个 哪些 哪一 哪种 何时 为什么 怎么 怎样 如何 时候 是否 被',
  ),
  ja: profile(english, stopword.jpn, '何 いつ どこ 誰 なぜ どの どう いくら'),
  ar: profile(
    (word) => arabic(word.replace(ARABIC_BEFORE_ARTICLE, 'ال').replaceAll('ى', 'ي')),
    stopword.ara,
    'ما ماذا متى أين كيف كم لماذا هل ماهو ماهي يوجد توجد',
  ),
  bg: profile(bulgarian, stopword.bul),
  el: profile(
    greek,
    stopword.ell,
    'τι πότε πόσο πόσος πόση πόσα πόσοι πόσες πόσους γιατί ποιον ποιαν ποιου ποιας ήταν έχει έχουν είχε τη τις τους στα στις στους ένα ένας έναν μια μου μας οποίο οποία',
  ),
  hi: profile(
    indian,
    stopword.hin.filter((word) => word !== 'घर'),
    'क्या कब कहाँ कहां क्यों कैसे कितने कितनी किसने किसका किसकी किसके किन सी गई गए थीं जाता जाती',
  ),
  hu: profile(hungarian, stopword.hun),
  hy: profile(armenian, stopword.hye),
  id: profile(indonesian, stopword.ind),
  lt: profile(lithuanian, stopword.lit),
  ro: profile(romanian, stopword.ron),
  th: profile(
    english,
    stopword.tha,
    'ใคร ใด ไหน ที่ไหน กี่ เท่า ไร ไหร่ เท่าไร เท่าไหร่ เท่าใด เมื่อไร เมื่อไหร่ เมื่อใด อย่างไร ทำไม ไหม บ้าง',
  ),
  uk: profile(ukrainian, stopword.ukr),
  vi: profile((word) => word, stopword.vie, 'nào ai đâu bao nhiêu mấy sao ở'),
};

export function stem(word: string, language: Language): string {
  return PROFILES[language].stem(word);
}

function stopWordsOf(language: Language): ReadonlySet<string> {
  return PROFILES[language].stopWords;
}

export function isStopWord(word: string, language: Language): boolean {
  return PROFILES[language].stopWords.has(word);
}

export function formsCompounds(language: Language): boolean {
  return COMPOUNDING.has(language);
}

/** A stem's first and last letters, as terms that no word can be. By these a compound and its parts find each other. */
export function ends(whole: string): string[] {
  if (whole.length < END_LETTERS || /\d/.test(whole)) return [];
  return [whole.slice(0, END_LETTERS), whole.slice(-END_LETTERS)].map((end) => `…${end.toWellFormed()}`);
}

/** What the index holds for these words. */
export function terms(words: string[], language: Language): string[] {
  const found: string[] = [];
  for (const word of words) {
    if (isSyllabic(word)) {
      const { characters, pairs } = charactersAndPairs(word);
      found.push(...characters, ...pairs);
    } else found.push(stem(word, language));
  }
  return found;
}

const WORDS_SAMPLED = 400;
const CHARACTERS_SAMPLED = 400;

/** A short note may have no stop word, and its script still tells. */
const SCRIPTS: [RegExp, Language[]][] = [
  [/^\p{sc=Cyrillic}{2}/u, ['ru', 'bg', 'uk']],
  [/^\p{sc=Greek}{2}/u, ['el']],
  [/^\p{sc=Arabic}/u, ['ar']],
  [/^\p{sc=Devanagari}/u, ['hi']],
  [/^\p{sc=Thai}/u, ['th']],
  [/^\p{sc=Armenian}/u, ['hy']],
];
const FIRST_BEYOND_LATIN = 0x370;

/** So do the letters that only one language has, though a name or two may bring them into another. */
const OWN_LETTERS: Partial<Record<Language, string>> = {
  de: 'ß',
  es: 'ñ¿¡',
  hu: 'őű',
  lt: 'ėįų',
  pt: 'õ',
  ro: 'șț',
  tr: 'ğıİ',
  vi: 'ơưạảấầậếềệịốồộớờợụủứừự',
};
const LANGUAGE_OF_LETTER = new Map(
  LANGUAGES.flatMap((language) => Array.from(OWN_LETTERS[language] ?? '', (letter) => [letter, language])),
);
const OWN_LETTER = new RegExp(`[${[...LANGUAGE_OF_LETTER.keys()].join('')}]`, 'g');
const LETTER_VOTE = 0.6;

/** Votes are counted by a language's place in `LANGUAGES`, since this runs for every word of a vault. */
const PLACES_OF_STOP_WORD = Map.groupBy(
  LANGUAGES.flatMap((language, place) => Array.from(stopWordsOf(language), (word) => ({ word, place }))),
  ({ word }) => word,
);

/** The language with the most stop words among a text's words, counting from each language's head start. */
export function guessLanguage(
  text: string,
  words: string[],
  headStart: ReadonlyMap<Language, number>,
): Language {
  const votes = LANGUAGES.map((language) => headStart.get(language) ?? 0);
  const vote = (language: Language, count: number): void => {
    votes[LANGUAGES.indexOf(language)]! += count;
  };
  for (const letter of text.slice(0, CHARACTERS_SAMPLED).normalize().match(OWN_LETTER) ?? [])
    vote(LANGUAGE_OF_LETTER.get(letter)!, LETTER_VOTE);
  for (const word of words.slice(0, WORDS_SAMPLED)) {
    if (!isSyllabic(word)) {
      if (word.charCodeAt(0) >= FIRST_BEYOND_LATIN)
        for (const language of SCRIPTS.find(([script]) => script.test(word))?.[1] ?? []) vote(language, 1);
      // Single letters are initials and list marks as often as they are words.
      if (word.length > 1) for (const { place } of PLACES_OF_STOP_WORD.get(word) ?? []) votes[place]! += 1;
    } else if (/[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(word)) vote('ja', 2 * word.length);
    else vote('zh', word.length);
  }
  return LANGUAGES[votes.indexOf(Math.max(...votes))]!;
}
