import { type JobInput, type JobOutput, MOST_PICKS } from '../../protocol/jobs.ts';
import { endAsked, type Whole, wholeAsked } from '../../text/asking.ts';
import { isOnlyStopWords, keywords } from '../../text/keywords.ts';
import { leadsOf } from '../../text/passage.ts';
import { type Candidate, type Scored, scoreSentences } from './score.ts';
import { type Group, groupsIn, type Place } from './wholes.ts';

type Input = JobInput<'brain', 'pick'>;

/** How far below the best sentence's score another may be, and still be sent with it. */
const MARGIN = { prose: 5, afterFullAnswer: 2, tie: 1, otherDay: 4, runOn: 6 };
/** A long sentence is prose, where an answer often runs on into the next one. A note's short lines stand alone. */
const PROSE_BYTES = 80;
const GROUP = { head: 6, anywhere: 4, fit: 2.5, searchRank: 2, list: 1.5, section: 0.1, rest: -2 };
/** Shares of the question that differ by less than this are alike. */
const ALIKE = 0.1;

export const isProse = ({ text }: Candidate): boolean => Buffer.byteLength(text) >= PROSE_BYTES;
export const placeOf = ({ passage, sentence }: Candidate): Place => [passage, sentence];

/** The smallest whole piece that answers the question; nothing when no passage covers it. */
export function pickByKeywords(input: Input): JobOutput<'brain', 'pick'> {
  const { question, passages, statistics } = input;
  const asked = keywords(question, statistics.language);
  if (asked.length === 0) return { picks: [] };
  const whole = wholeAsked(question);
  const scored = scoreSentences(asked, input, whole);
  const candidates = scored.candidates.flat().sort((first, second) => second.score - first.score);
  const leader = candidates.find(({ mayAnswer }) => mayAnswer);
  const best = leader && atAskedEnd(leader, candidates, input);
  const isSure = best !== undefined && best.evidence() >= 1;
  if (best && best.completeness < 1 && isOnlyStopWords(asked, statistics.language)) return { picks: [] };

  const group = bestGroup(input, scored, whole, isSure ? best : undefined);
  if (group) return { picks: group.places.slice(0, MOST_PICKS), isWhole: true, isDated: scored.asksForDate };
  if (!isSure) return { picks: [] };
  const isDated = scored.asksForDate || best.isAnsweredByDate;
  const beside = scored.candidates[best.passage]!;
  const own = passages[best.passage]!.sentences;
  const rest = withItsOwn(best, scored, input);
  const headed = beside.filter((other) => own[other.sentence]!.under === own[best.sentence]!.at);
  if (headed.some((other) => !rest.includes(other))) {
    const list = beside.filter((other) => leadsOf(own[other.sentence]!, own).includes(own[best.sentence]!));
    return { picks: [...new Set([...rest, ...list])].map(placeOf), isWhole: true, isDated };
  }
  const others = companionsOf(best, scored);
  return {
    picks: [...new Set([best, ...rest, ...others])].slice(0, MOST_PICKS).map(placeOf),
    isDated,
  };
}

/** The sentences that could be the answer as well, or that it leans on, likeliest first. */
export function companionsOf(best: Candidate, { candidates, asksForDate }: Scored): Candidate[] {
  return candidates
    .flat()
    .filter((other) => isRival(other, best) || isLinked(other, best) || mayRunOn(other, best))
    .filter((other) => other.text !== best.text && !(asksForDate && other.date !== best.date))
    .sort((first, second) => worth(second) - worth(first));
}

/** The sentence that the keywords alone would lead with. */
export function keywordLeader({ candidates }: Scored): Candidate | undefined {
  const eligible = candidates.flat().filter(({ mayAnswer }) => mayAnswer);
  return eligible.reduce((one, other) => (other.score > one!.score ? other : one), eligible[0]);
}

/** A candidate with the rest of its sentence, item or row. */
export function withItsOwn(one: Candidate, { candidates }: Scored, { passages }: Input): Candidate[] {
  const { sentences } = passages[one.passage]!;
  const isOwn = (other: Candidate): boolean =>
    one.isListed
      ? sentences[other.sentence]!.block === sentences[one.sentence]!.block
      : other.whole === one.whole;
  return [one, ...candidates[one.passage]!.filter((other) => other !== one && isOwn(other))];
}

/** Of dated notes that say the same, "last" and "first" choose. Otherwise the latest holds. */
export function atAskedEnd(best: Candidate, candidates: Candidate[], { question }: Input): Candidate {
  const end = endAsked(question);
  const alike = candidates.filter(
    ({ date, mayAnswer, completeness, score }) =>
      date &&
      mayAnswer &&
      completeness >= best.completeness - ALIKE &&
      score >= best.score - (end ? MARGIN.otherDay : MARGIN.tie / 2),
  );
  const sign = end?.sign ?? 1;
  return (
    (best.date && alike.toSorted((one, other) => sign * other.date!.localeCompare(one.date!))[0]) || best
  );
}

/** The list or section that answers, if no one sentence does as well. */
export function bestGroup(
  { passages }: Input,
  scored: Scored,
  whole: Whole | undefined,
  best: Candidate | undefined,
  isEligible: (group: Group) => boolean = () => true,
): Group | undefined {
  if (scored.asksForFact && !whole?.isOrdered && best?.fitsShape) return undefined;
  const at = ([passage, sentence]: Place): Candidate => scored.candidates[passage]![sentence]!;
  const topScore = Math.max(...passages.map(({ score }) => score));
  const rated = groupsIn(passages, whole).flatMap((group) => {
    const head = at(group.head);
    if (!isEligible(group)) return [];
    const inHead = scored.shareOf([group.isSection ? head.inHeading : head.inLeads]);
    const anywhere = scored.shareOf([head.inLeads, ...group.places.map((place) => at(place).matches)]);
    const isList = group.items > 1;
    // Where nobody asked for a list, it answers only if what heads it is the question.
    const covers = whole ? (isList ? anywhere : inHead) : inHead;
    const isEnough = covers >= (best ? best.completeness - (whole && isList ? 2 * ALIKE : 0) : 1 - 2 * ALIKE);
    if (!isEnough || inHead === 0 || !(isList || (whole?.isOrdered && group.places.length > 1))) return [];
    const score =
      GROUP.head * inHead +
      GROUP.anywhere * anywhere +
      GROUP.rest * Number(passages[group.head[0]]!.isRest ?? false) +
      GROUP.fit * group.fit +
      GROUP.list * Number(isList) +
      GROUP.section * Number(group.isSection === (whole?.isOrdered ?? false)) +
      (GROUP.searchRank * passages[group.head[0]]!.score) / topScore;
    return { group, score, inHead };
  });
  const [first, ...others] = rated.toSorted((one, other) => other.score - one.score);
  const second = others.find(({ group }) => !passages[group.head[0]]!.isRest);
  // A note's name alone is no reason to choose one of its lists over another.
  const isToss =
    !whole && best && second?.inHead === first?.inHead && second?.group.head[0] !== first?.group.head[0];
  return isToss ? undefined : first?.group;
}

/** Of two sentences that are about as likely, the shorter leaves room for a third. */
function worth({ score, text }: Candidate): number {
  return score - Math.log(text.length) / 2;
}

/** Whether it stands next to a best sentence that leaves some of the question open. */
function mayRunOn(other: Candidate, best: Candidate): boolean {
  const isBeside = other.passage === best.passage && Math.abs(other.sentence - best.sentence) === 1;
  const isOpen = best.completeness < 1 && isProse(best) && !best.isListed;
  return isBeside && isOpen && other.fitsShape && !other.isListed && other.score >= best.score - MARGIN.runOn;
}

/** Whether it could be the answer as well as the best one. Everything that leaves is a disclosure. */
function isRival(other: Candidate, best: Candidate): boolean {
  const isBeside = other.passage === best.passage;
  const gap = best.score - other.score;
  if (isBeside && other.isAskedByHeading && other.fitsShape && !other.isListed && !best.isListed)
    return gap <= MARGIN.prose;
  if (!other.isOnPoint) return isBeside && !best.isOnPoint && best.isListed && gap <= MARGIN.tie;
  if (other.document !== best.document || !isProse(best) || best.isListed || other.isListed)
    return (
      gap <= MARGIN.tie && other.completeness >= best.completeness && (isBeside || !other.isAskedByHeading)
    );
  return gap <= (best.completeness === 1 ? MARGIN.afterFullAnswer : MARGIN.prose);
}

/** Whether one of the two says "it" or "this" of the other. */
function isLinked(other: Candidate, best: Candidate): boolean {
  if (other.passage !== best.passage || other.isListed || best.isListed) return false;
  const distance = other.sentence - best.sentence;
  if (distance === -1) return best.refersBack && !best.isAskedByHeading;
  return (
    distance === 1 &&
    (best.text.endsWith(':') || (other.refersBack && other.fitsShape && best.completeness < 1))
  );
}
