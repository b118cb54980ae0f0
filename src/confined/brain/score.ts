import type { JobInput } from '../../protocol/jobs.ts';
import { endAsked, type Whole } from '../../text/asking.ts';
import { monthAsked } from '../../text/dates.ts';
import { type Keyword, keywords, rarity } from '../../text/keywords.ts';
import { leadsOf, topicOf } from '../../text/passage.ts';
import { isUnfinished } from '../../text/sentences.ts';
import { fold } from '../../text/words.ts';
import { namesIn, shapeOf } from './answer-shape.ts';
import { evidenceOf, match, type Matches } from './matching.ts';

/** A sentence, or one clause of a long one. */
export interface Candidate {
  passage: number;
  sentence: number;
  /** The same for the clauses of one sentence, and counting up through its passage. */
  whole: number;
  document: number;
  text: string;
  /** The logarithm of its odds of holding the answer, beside the others. */
  score: number;
  /** False where the passage shares words with the question but is plainly about something else. */
  mayAnswer: boolean;
  /** How sure it is that the passage speaks of the question here; 1 is just enough. */
  evidence: () => number;
  /** How much of the question it holds with its heading alone. */
  completeness: number;
  /** Whether its own words hold some of the question, leaving aside what its heading already says. */
  isOnPoint: boolean;
  /** Whether the heading holds the whole question, as with "shopping list". */
  isAskedByHeading: boolean;
  /** False when the question asks for a number, a time or a place, and it has none. */
  fitsShape: boolean;
  refersBack: boolean;
  isListed: boolean;
  /** A property that the question does not name. */
  isAside: boolean;
  isOfOtherMonth: boolean;
  date: string | undefined;
  /** The question asks when, and only the note's date says. */
  isAnsweredByDate: boolean;
  /** The question's words in its own text, in its passage's headings, and in those with the sentences that head it. */
  matches: Matches;
  inHeading: Matches;
  inLeads: Matches;
}

export interface Scored {
  /** By passage and sentence. */
  candidates: Candidate[][];
  /** How much of the question some places hold between them, from 0 to 1. */
  shareOf: (places: Matches[]) => number;
  /** For a number, a time or a place. */
  asksForFact: boolean;
  /** By "last", "first" or a month. */
  asksForDate: boolean;
}

interface FullSentence {
  matches: Matches;
  refersBack: boolean;
}

/** In a vault of a few notes every word looks common, so rarity is reckoned as if there were more. */
const UNSEEN_PASSAGES = 30;
/** What a word counts for that only asks for a kind of answer. */
const ASKING_SHARE = 0.3;
/** "How long does it take" and "how many does it make" are answered without these. */
const LIGHT_VERBS = 'take takes make makes get go goes dauert ergibt';
/** What all of the question's words add to a score, by where they stand. A neighbour adds those that the sentence lacks. */
const WORDS_IN = { clause: 3, sentence: 7, previous: 3.5, referredTo: 5, next: 2, passage: 4 };
/** What a word counts for in a sentence when only its heading has it. A sentence gains little by repeating that. */
const FROM_HEADING = 0.7;
const BONUS = {
  searchRank: 4,
  shape: 2.5,
  likelyShape: 2.5,
  namedSection: 4,
  aside: -4,
  newName: 1.2,
  fullSentence: 0.3,
};
/** What a word counts for as evidence when it is not in the sentence but near it. */
const NEARBY = { neighbour: 0.5, passage: 0.2 };
/** A sentence that opens like this is about something in the one before. */
const REFERS_BACK =
  /^(?:\S+ ){0,3}?(?:he|she|it|they|his|her|its|their|this|these|such|er|sie|seine?|ihre?|dies\w*|il|elle|ils)\b|^.{0,4}[他她它这该其此]/i;
const ADDRESS = /https?:\/\/\S+/g;
/** Other things equal, prose reads better as an answer than a caption or a line of code. */
const FULL_SENTENCE = /[.!?。！？:]["'”’)]?$/;

export function scoreSentences(
  asked: Keyword[],
  { question, passages, statistics }: JobInput<'brain', 'pick'>,
  wanted: Whole | undefined,
): Scored {
  const shape = shapeOf(question);
  const words = asked.map(({ word }) => word);
  const [end, { month, word: monthWord = '' }] = [endAsked(question), monthAsked(fold(question))];
  const asking = [LIGHT_VERBS, shape.asking.join(' '), wanted?.question.exec(fold(question))?.[0] ?? ''].join(
    ' ',
  );
  const askingWords = new Set(keywords(asking, statistics.language).map(({ word }) => word));
  const rarityOf = (frequency = 0): number =>
    rarity(Math.max(1, frequency), statistics.passages + UNSEEN_PASSAGES);
  const weights = asked.map(
    ({ word, share }, keyword) =>
      share * (askingWords.has(word) ? ASKING_SHARE : 1) * rarityOf(statistics.frequencies[keyword]),
  );
  const shareOf = sharing(weights);
  // Rarity has found the passage. Within it, how many of the words a sentence holds matters more.
  const evenShareOf = sharing(weights.map(Math.sqrt));
  const narrowing = words.indexOf(shape.narrowing ?? '');
  const topScore = Math.max(...passages.map(({ score }) => score)) || 1;
  const none = words.map(() => 0);
  // German gives every noun a capital.
  const names = statistics.language === 'de' ? [] : shape.names;

  const candidates = passages.map((given, passage) => {
    const { document, sentences, language, score, date } = given;
    // Any dated note may be the last.
    const headingText = `${topicOf(given)} ${(date && end?.word) || ''}`;
    const isOtherMonth = month !== undefined && date !== undefined && Number(date.slice(5, 7)) !== month;
    const texts = sentences.map(({ text }) => text.replace(ADDRESS, ''));
    const nearest = given.headings.at(-1) ?? given.title;
    const [heading = none, inNearest = none, ...clauses] = match(
      words,
      [headingText, nearest, ...texts],
      language,
    );
    // A section that is named just as the question is says what it is about without repeating it.
    const named = sum(asked.map(({ share }, at) => share * inNearest[at]!));
    const namesIt =
      named &&
      Math.min(1, named / sum(keywords(nearest, language).map(({ share }) => share))) * shareOf(inNearest);
    const { wholes, wholeOf } = joinClauses(texts, clauses);
    const anywhere = clauses.reduce((held, clause) => either(held, clause), heading);
    const inHeading = shareOf(heading);
    const isAskedByHeading = heading.every((held) => held > 0);
    // "Does the cabin have a sauna?" is not answered by a note that is merely about the cabin.
    const sharesOnlyTopic = !isAskedByHeading && shareOf(anywhere) === inHeading;
    const missingNames = shareOf(
      words.map((word, keyword) => Number(names.includes(word) && !anywhere[keyword])),
    );
    // Nor is "wifi at the office" by a note that has a wifi and no office, nor "Where does Anna live?" by one on Bob.
    const isElsewhere =
      (anywhere[narrowing] === 0 || missingNames > 0) && anywhere.filter(Boolean).length === 1;
    const passageScore = WORDS_IN.passage * shareOf(anywhere) + (BONUS.searchRank * score) / topScore;
    const evidenceAt = (own: Matches, neighbours: Matches): number => {
      const beside = either(own, either(neighbours, heading), NEARBY.neighbour);
      return evidenceOf({
        nearby: shareOf(either(beside, anywhere, NEARBY.passage)),
        missingNames,
        searchScore: score / rarityOf(),
        questionWeight: sum(weights) / rarityOf(),
        passages: statistics.passages,
      });
    };

    return texts.map((text, sentence): Candidate => {
      const own = clauses[sentence]!;
      const whole = wholeOf[sentence]!;
      const { matches, refersBack } = wholes[whole]!;
      const { kind } = sentences[sentence]!;
      const leads = leadsOf(sentences[sentence]!, sentences).map((lead) => clauses[sentences.indexOf(lead)]!);
      const inLeads = leads.reduce((held, lead) => either(held, lead), heading);
      // An item's neighbours are about other things; what heads it is about it.
      const previous = either(matches, kind ? inLeads : (wholes[whole - 1]?.matches ?? none));
      const next = kind ? matches : either(matches, wholes[whole + 1]?.matches ?? none);
      const inSentence = evenShareOf(either(matches, inLeads, FROM_HEADING));
      const hasShape = shape.answer?.test(text) ?? true;
      const isAnsweredByDate = shape.isTime && !hasShape && date !== undefined;
      const fitsShape = hasShape || (isAnsweredByDate && end !== undefined);
      const hasNewName = shape.isName && namesIn(text).some((name) => !question.includes(name));
      const completeness = shareOf(either(own, inLeads));
      const isOnPoint = isAskedByHeading ? own.some((held) => held > 0) : completeness > inHeading;
      const isOfOtherMonth = isOtherMonth && !texts.some((each) => fold(each).includes(monthWord));
      const isNamedInVain = given.isTop && shape.answer !== undefined;
      // A note's properties are about the note, as the day that it was written is, until a question names one.
      const isAside = kind === 'property' && shareOf(either(own, heading)) === inHeading;
      return {
        passage,
        sentence,
        whole,
        document,
        text,
        score:
          passageScore +
          WORDS_IN.clause * evenShareOf(either(own, inLeads, FROM_HEADING)) +
          WORDS_IN.sentence * inSentence +
          (refersBack ? WORDS_IN.referredTo : WORDS_IN.previous) *
            Math.max(0, evenShareOf(either(previous, inLeads, FROM_HEADING)) - inSentence) +
          WORDS_IN.next * (evenShareOf(either(next, inLeads, FROM_HEADING)) - inSentence) +
          (fitsShape ? BONUS.shape : 0) +
          (shape.likely?.test(text) ? BONUS.likelyShape : 0) +
          (isNamedInVain ? 0 : (BONUS.namedSection * namesIt) / (1 + whole)) +
          (isAside ? BONUS.aside : 0) +
          (hasNewName ? BONUS.newName : 0) +
          (FULL_SENTENCE.test(text) ? BONUS.fullSentence : 0),
        mayAnswer:
          !isElsewhere && !isOfOtherMonth && (!sharesOnlyTopic || (shape.answer !== undefined && fitsShape)),
        evidence: () => evidenceAt(matches, either(previous, next)),
        completeness,
        isOnPoint,
        isAskedByHeading,
        fitsShape,
        refersBack,
        isListed: kind !== undefined,
        date,
        isAnsweredByDate,
        isAside,
        isOfOtherMonth,
        matches: own,
        inHeading: heading,
        inLeads,
      };
    });
  });
  return {
    candidates,
    shareOf: (places) => shareOf(places.reduce((held, place) => either(held, place), none)),
    asksForFact: shape.answer !== undefined,
    asksForDate: end !== undefined || month !== undefined,
  };
}

/** The whole sentences that a passage's clauses make up, and for each clause the number of its own. */
function joinClauses(texts: string[], clauses: Matches[]): { wholes: FullSentence[]; wholeOf: number[] } {
  const wholes: FullSentence[] = [];
  const wholeOf = clauses.map((matches, at) => {
    const open = isUnfinished(texts[at - 1] ?? '') ? wholes.at(-1) : undefined;
    if (open) open.matches = either(open.matches, matches);
    else wholes.push({ matches, refersBack: REFERS_BACK.test(texts[at]!) });
    return wholes.length - 1;
  });
  return { wholes, wholeOf };
}

/** For each keyword the better of two matches, of which the second may count for less. */
function either(first: Matches, second: Matches, worth = 1): Matches {
  // Most places add nothing, and are spared a copy.
  let better = first;
  for (let keyword = 0; keyword < first.length; keyword++)
    if (worth * second[keyword]! > first[keyword]!) {
      if (better === first) better = [...first];
      better[keyword] = worth * second[keyword]!;
    }
  return better;
}

/** Gives how much of the keywords' weight some matches hold, from 0 to 1. */
function sharing(weights: number[]): (matches: Matches) => number {
  const total = sum(weights);
  return (matches) => {
    let held = 0;
    for (let keyword = 0; keyword < weights.length; keyword++) held += weights[keyword]! * matches[keyword]!;
    return held / total;
  };
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
