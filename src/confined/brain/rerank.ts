import { type JobInput, type JobOutput, MOST_PICKS } from '../../protocol/jobs.ts';
import { wholeAsked } from '../../text/asking.ts';
import { keywords } from '../../text/keywords.ts';
import { topicOf, piecesOf, textFor } from '../../text/passage.ts';
import { fold } from '../../text/words.ts';
import type { EncoderProcess } from '../encoder/process.ts';
import { match } from './matching.ts';
import { atAskedEnd, bestGroup, companionsOf, isProse, keywordLeader, placeOf, withItsOwn } from './pick.ts';
import { withoutChat, withoutTypos } from './plain-question.ts';
import { type Candidate, scoreSentences } from './score.ts';
import { smallestGroupAround } from './wholes.ts';

type Input = JobInput<'brain', 'rerank'>;
/** The reranker's verdicts on texts as answers to a question, which is the plain one unless another is given. */
type Judge = (texts: string[], question?: string) => Promise<number[]>;

interface Rated {
  passage: number;
  text: string;
  sentences: Candidate[];
  /** Its sentence that the keywords favour. */
  lead: Candidate;
  nearness: number | undefined;
  fused: number;
  verdict: number;
  /** On each of its sentences alone, once they have been read. */
  verdicts?: number[];
}

/** The reranker reads the first few pieces, and the rest only if none of those is a sure answer. */
const READ = { first: 3, most: 8, sure: 3 };
/** A sentence among others on other things is marked down for them, so where no piece is good, a few are taken apart. */
const APART = { below: 1, pieces: 2, discount: 2 };
const FUSION = { offset: 5, weight: 6 };
/** All in the reranker's units: how far behind the best another may be, and still leave with it. */
const MARGIN = { piece: 3, sentence: 3.3, afterFullAnswer: 2, sentenceToPiece: 2 };
const KEYWORDS_WEIGHT = 0.3;
/**
 * "Not found" is a best verdict under `least`, after a bonus for holding the question's words and one for holding all.
 * A piece that scores more than `gainWithout` better without one word of the question loses a share of the excess.
 */
const CONFIDENCE = { least: -2, completeness: 1, complete: 1.5, gainWithout: 1.3, share: 0.7 };
/** Keywords that are far surer than they need be count against "not found" too. */
const STRONG_KEYWORDS = { above: 1.7, weight: 2 };
/** Where several items of a short list are as good as each other, the list is the answer. */
const SHORT_LIST = { alike: 3, characters: 280 };

const totalOf = ({ verdict, fused }: Rated): number => verdict + FUSION.weight * fused;

const byTotal = (one: Rated, other: Rated): number => totalOf(other) - totalOf(one);

/** The pieces, by their ranks in meaning and in keywords together. */
function fused({ passages }: Input, candidates: Candidate[][]): Rated[] {
  const pieces = passages.flatMap((each, passage) =>
    piecesOf(each).map(({ members, text }, at): Rated => {
      const sentences = members.map((member) => candidates[passage]![member]!);
      const lead = sentences.reduce((one, other) => (other.score > one.score ? other : one));
      return { passage, text, sentences, lead, nearness: each.nearness?.[at], fused: 0, verdict: -Infinity };
    }),
  );
  const rankings = [
    pieces
      .filter(({ nearness }) => nearness !== undefined)
      .sort((one, other) => other.nearness! - one.nearness!),
    pieces
      .filter(({ passage }) => passages[passage]!.score > 0)
      .sort((one, other) => other.lead.score - one.lead.score),
  ];
  for (const ranking of rankings)
    for (const [rank, piece] of ranking.entries()) piece.fused += 1 / (FUSION.offset + rank);
  return pieces.filter(({ lead }) => !lead.isOfOtherMonth).sort((one, other) => other.fused - one.fused);
}

async function verdictsIn({ passages }: Input, piece: Rated, judge: Judge): Promise<number[]> {
  const texts = piece.sentences.map(({ sentence }) => textFor(passages[piece.passage]!, [sentence]));
  return (piece.verdicts ??= texts.length > 1 ? await judge(texts) : [piece.verdict]);
}

async function reranked(input: Input, pieces: Rated[], judge: Judge): Promise<Rated[]> {
  const read: Rated[] = [];
  for (const some of [pieces.slice(0, READ.first), pieces.slice(READ.first, READ.most)]) {
    if (some.length === 0 || read.some(({ verdict }) => verdict >= READ.sure)) break;
    const verdicts = await judge(some.map(({ text }) => text));
    read.push(...some.map((piece, at) => Object.assign(piece, { verdict: verdicts[at]! })));
  }
  read.sort(byTotal);
  for (const piece of read.slice(0, APART.pieces)) {
    if (read.some(({ verdict }) => verdict >= APART.below)) break;
    piece.verdict = Math.max(
      piece.verdict,
      Math.max(...(await verdictsIn(input, piece, judge))) - APART.discount,
    );
  }
  return read.sort(byTotal);
}

/**
 * Whether the notes answer at all. A note on dental insurance scores far better for "Who is our insurance with?" than
 * for "our car insurance", which shows that it is about something else. One on motor insurance does not.
 */
async function isCovered(
  { question, passages, statistics }: Input,
  read: Rated[],
  judge: Judge,
  asksForDate: boolean,
): Promise<boolean> {
  const { lead, text, verdict, passage } = read[0]!;
  // A bare word or two is a search, and the reranker knows nothing of a note's date.
  const isBare = question.split(/\s+/).length <= 2 && !/[?？]/.test(question);
  if (lead.completeness === 1 && (isBare || (asksForDate && lead.date))) return true;
  const most = Math.max(...read.map((piece) => piece.verdict));
  const confidence =
    most +
    CONFIDENCE.completeness * lead.completeness +
    (lead.completeness > 0.95 ? CONFIDENCE.complete : 0) +
    STRONG_KEYWORDS.weight *
      Math.max(0, ...read.map((piece) => piece.lead.evidence() - STRONG_KEYWORDS.above));
  if (confidence < CONFIDENCE.least || most >= READ.sure) return confidence >= CONFIDENCE.least;
  const asked = keywords(question, statistics.language).map(({ word }) => word);
  const [held = []] = match(asked, [text], passages[passage]!.language);
  const missing = asked.filter((_, at) => held[at] === 0);
  const wider = question.replace(/[\p{L}'’]+ ?/gu, (word) =>
    fold(word).match(/\p{L}+/u)?.[0] === missing[0] ? '' : word,
  );
  if (missing.length !== 1 || asked.length < 2 || wider === question) return true;
  const [without = 0] = await judge([text], wider);
  return (
    confidence - CONFIDENCE.share * Math.max(0, without - verdict - CONFIDENCE.gainWithout) >=
    CONFIDENCE.least
  );
}

/** The sentences of a piece that answer, best first: all of them, if none does alone what they do together. */
async function narrowed(input: Input, piece: Rated, judge: Judge): Promise<Candidate[]> {
  const { sentences, verdict } = piece;
  const verdicts = await verdictsIn(input, piece, judge);
  const rated = sentences
    .map((candidate, at) => ({ candidate, score: verdicts[at]! + KEYWORDS_WEIGHT * candidate.score }))
    .sort((one, other) => other.score - one.score);
  const margin = rated[0]!.candidate.completeness === 1 ? MARGIN.afterFullAnswer : MARGIN.sentence;
  const isSpread = Math.max(...verdicts) < verdict - MARGIN.sentenceToPiece;
  return rated
    .filter(({ score }) => isSpread || score >= rated[0]!.score - margin)
    .map(({ candidate }) => candidate);
}

/** The smallest whole piece that answers, as a cross-encoder judges; nothing when no passage covers the question. */
export async function pickByMeaning(
  given: Input,
  reranker: Pick<EncoderProcess, 'score'>,
): Promise<JobOutput<'brain', 'rerank'>> {
  const input = { ...given, question: withoutTypos(given) };
  const { passages, statistics } = input;
  const whole = wholeAsked(input.question);
  const scored = scoreSentences(keywords(input.question, statistics.language), input, whole);
  const pieces = fused(input, scored.candidates);
  const topics = pieces.slice(0, READ.first).map(({ passage }) => topicOf(passages[passage]!));
  const plain = withoutChat(input, topics.join(' '));
  const judge: Judge = (texts, question = plain) => reranker.score(question, texts);
  const read = await reranked(input, pieces, judge);
  if (read.length === 0 || !(await isCovered({ ...input, question: plain }, read, judge, scored.asksForDate)))
    return { picks: [] };

  // A date is no answer without what happened then.
  const top = read.find((piece) => !(scored.asksForDate && piece.lead.isAside)) ?? read[0]!;
  const lead = atAskedEnd(top.lead, scored.candidates.flat(), input);
  const best = pieces.find((piece) => piece.sentences.includes(lead))!;
  const isDated = scored.asksForDate || lead.isAnsweredByDate;
  const close = read.filter((piece) => totalOf(piece) >= totalOf(read[0]!) - MARGIN.piece);
  const documents = new Set(close.map((piece) => piece.lead.document));
  const named = bestGroup(input, scored, whole, lead, ({ places, head }) =>
    whole
      ? documents.has(passages[head[0]]!.document)
      : places.some((place) => place.join() === placeOf(lead).join()),
  );
  const isByDate = scored.asksForDate && lead.date !== undefined && lead.isOnPoint;
  const first = named ? [] : isByDate ? [lead] : await narrowed(input, best, judge);
  const list = named ? undefined : smallestGroupAround(passages, first.map(placeOf));
  const isAlike =
    first.length >= SHORT_LIST.alike &&
    !scored.asksForFact &&
    (list?.characters ?? 0) <= SHORT_LIST.characters;
  const group = named ?? (whole || isAlike ? list : undefined);
  if (group) return { picks: group.places.slice(0, MOST_PICKS), isWhole: true, isDated };

  const second = close.find((piece) => piece !== best && piece.verdict >= CONFIDENCE.least && !isByDate);
  const others = second && second.lead.text !== lead.text ? await narrowed(input, second, judge) : [];
  // The reranker reads a sentence alone, and so misses one that an answer leans on or runs on into.
  const leader = keywordLeader(scored);
  const agreed = leader && leader.document === lead.document && leader.evidence() >= 1 ? [leader] : [];
  const around = [
    ...[first[0]!, ...agreed].filter(isProse).flatMap((each) => companionsOf(each, scored)),
    ...close.flatMap((piece) => (piece.lead.isOnPoint && isProse(piece.lead) ? piece.lead : [])),
  ].filter(({ document }) => document === lead.document);
  const picks = isByDate
    ? first
    : [first[0]!, ...agreed, ...others.slice(0, 1), ...first.slice(1), ...others.slice(1), ...around];
  return {
    picks: [...new Set(picks.flatMap((each) => withItsOwn(each, scored, input)))]
      .slice(0, MOST_PICKS)
      .map(placeOf),
    isDated,
  };
}
