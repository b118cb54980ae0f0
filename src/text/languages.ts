import { stemmer as arabic } from '@orama/stemmers/arabic';
import { stemmer as armenian } from '@orama/stemmers/armenian';
import { stemmer as bulgarian } from '@orama/stemmers/bulgarian';
import { stemmer as greek } from '@orama/stemmers/greek';
import { stemmer as hungarian } from '@orama/stemmers/hungarian';
import { stemmer as indian } from '@orama/stemmers/indian';
import { stemmer as indonesian } from '@orama/stemmers/indonesian';
import { stemmer as lithuanian } from '@orama/stemmers/lithuanian';
import { stemmer as romanian } from '@orama/stemmers/romanian';
import { stemmer as ukrainian } from '@orama/stemmers/ukrainian';
import { stemmer as danish } from '@orama/stemmers/danish';
import { stemmer as dutch } from '@orama/stemmers/dutch';
import { stemmer as english } from '@orama/stemmers/english';
import { stemmer as finnish } from '@orama/stemmers/finnish';
import { stemmer as french } from '@orama/stemmers/french';
import { stemmer as german } from '@orama/stemmers/german';
import { stemmer as italian } from '@orama/stemmers/italian';
import { stemmer as norwegian } from '@orama/stemmers/norwegian';
import { stemmer as portuguese } from '@orama/stemmers/portuguese';
import { stemmer as russian } from '@orama/stemmers/russian';
import { stemmer as spanish } from '@orama/stemmers/spanish';
import { stemmer as swedish } from '@orama/stemmers/swedish';
import { stemmer as turkish } from '@orama/stemmers/turkish';
import stopword from 'stopword';
import { LANGUAGES, type Language } from '../protocol/jobs.ts';
import { charactersAndPairs, fold, isSyllabic } from './words.ts';

interface Profile {
  stem: (word: string) => string;
  stopWords: Set<string>;
}

const REMEMBERED_STEMS = 100_000;
const WORDS_SAMPLED = 400;
/** "And" and "so", which are written onto the article, where the stemmer leaves them. */
const ARABIC_BEFORE_ARTICLE = /^[وف](?=ال.{3})/;
/** The German list also holds numbers, nouns and adjectives, which a question may well turn on. */
const GERMAN_CONTENT_WORD =
  /^(?:jahr|zeit|tag|mensch|teil|recht|ende|gro|klein|gut|lang|neu|hoch|erst|zwei|drei|dritt|vier|fünf|sechs|sieb|acht|zehn)/;

/** `asking` holds the words that only make a sentence a question, which lists drawn from prose lack. */
function profile(stemmer: (word: string) => string, stopWords: string[], asking = ''): Profile {
  const stems = new Map<string, string>();
  const stem = (word: string): string => {
    let found = stems.get(word);
    if (found === undefined) {
      if (stems.size >= REMEMBERED_STEMS) stems.clear();
      // A copy, since a substring would keep its whole document in memory.
      const copy = Buffer.from(word).toString();
      found = fold(stemmer(copy)) || copy;
      stems.set(copy, found);
    }
    return found;
  };
  return { stem, stopWords: new Set([...stopWords, ...asking.split(' ')].map(fold)) };
}

const PROFILES: Record<Language, Profile> = {
  en: profile(
    english,
    stopword.eng,
    'when why whom whose does doing done will shall not its she us so s t d ll re ve hey hi hello thanks please remind remember again tell know anything something whats kind type called',
  ),
  de: profile(
    german,
    stopword.deu.filter((word) => !GERMAN_CONTENT_WORD.test(word)),
    'wofür womit wodurch worauf woraus worin worum wovon wozu wonach bitte',
  ),
  fr: profile(french, stopword.fra, 'quand quoi comment combien pourquoi lequel laquelle'),
  es: profile(spanish, stopword.spa, 'es son fue era está hay cuánto cuánta cuántos cuántas cuáles quiénes'),
  it: profile(italian, stopword.ita, 'quando cosa qual quale quali quanto quanti quante'),
  pt: profile(portuguese, stopword.por, 'quando onde qual quais quanto quantos quantas é foi'),
  nl: profile(dutch, stopword.nld, 'wanneer waar waarom welk welke wie hoeveel'),
  sv: profile(swedish, stopword.swe),
  da: profile(danish, stopword.dan, 'hvornår hvorfor'),
  no: profile(norwegian, stopword.nob),
  fi: profile(finnish, stopword.fin, 'milloin'),
  ru: profile(russian, stopword.rus, 'сколько почему какие какое каком каких'),
  tr: profile(turkish, stopword.tur, 'kaç hangi'),
  // The stemmer is for the Latin words in such a text.
  zh: profile(
    english,
    stopword.zho,
    '什么 多少 哪里 哪个 哪些 哪一 哪种 何时 为什么 怎么 怎样 如何 时候 是否 被',
  ),
  ja: profile(english, stopword.jpn, '何 いつ どこ 誰 なぜ どの どう いくら'),
  ar: profile(
    (word) => arabic(word.replace(ARABIC_BEFORE_ARTICLE, '')),
    stopword.ara,
    'ما ماذا متى أين كيف كم لماذا هل',
  ),
  bg: profile(bulgarian, stopword.bul),
  el: profile(
    greek,
    stopword.ell,
    'τι πότε πόσο πόσα πόσοι πόσες γιατί ποιον ήταν τις τους στα στις ένα μια',
  ),
  hi: profile(indian, stopword.hin, 'क्या कब कहाँ कहां क्यों कैसे कितने कितनी किसने'),
  hu: profile(hungarian, stopword.hun),
  hy: profile(armenian, stopword.hye),
  id: profile(indonesian, stopword.ind),
  lt: profile(lithuanian, stopword.lit),
  ro: profile(romanian, stopword.ron),
  th: profile(english, stopword.tha, 'ใคร ใด ไหน กี่ เท่าไร เท่าใด เมื่อไร อย่างไร ทำไม'),
  uk: profile(ukrainian, stopword.ukr),
  vi: profile((word) => word, stopword.vie, 'nào ai đâu bao nhiêu'),
};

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

const LANGUAGES_OF_STOP_WORD = Map.groupBy(
  LANGUAGES.flatMap((language) => Array.from(PROFILES[language].stopWords, (word) => ({ word, language }))),
  ({ word }) => word,
);

export function stem(word: string, language: Language): string {
  return PROFILES[language].stem(word);
}

export function isStopWord(word: string, language: Language): boolean {
  return PROFILES[language].stopWords.has(word);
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

/** The language with the most stop words among these, counting from each language's head start. */
export function guessLanguage(words: string[], headStart: ReadonlyMap<Language, number>): Language {
  const votes = new Map(headStart);
  const vote = (language: Language, count: number): void => {
    votes.set(language, (votes.get(language) ?? 0) + count);
  };
  for (const word of words.slice(0, WORDS_SAMPLED)) {
    if (!isSyllabic(word)) {
      if (word.charCodeAt(0) >= FIRST_BEYOND_LATIN)
        for (const language of SCRIPTS.find(([script]) => script.test(word))?.[1] ?? []) vote(language, 1);
      // Single letters are initials and list marks as often as they are words.
      if (word.length > 1)
        for (const { language } of LANGUAGES_OF_STOP_WORD.get(word) ?? []) vote(language, 1);
    } else if (/[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(word)) vote('ja', 2 * word.length);
    else vote('zh', word.length);
  }
  return LANGUAGES.reduce((best, next) => ((votes.get(next) ?? 0) > (votes.get(best) ?? 0) ? next : best));
}
