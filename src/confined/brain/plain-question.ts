import type { JobInput } from '../../protocol/jobs.ts';
import { keywords } from '../../text/keywords.ts';
import { isStopWord } from '../../text/languages.ts';
import { topicOf } from '../../text/passage.ts';
import { isSlipFor } from '../../text/typos.ts';
import { fold, segment } from '../../text/words.ts';

type Input = JobInput<'brain', 'rerank'>;

const WORD = /\p{L}+/gu;
/** A message shorter than this many bytes is taken as it is. */
const CHAT_BYTES = 70;
const CLAUSE_END = /(?<=[.!?,;:)…]\s|[。！？，；～~]| [-–—] )/;
const SENTENCE_END = /[.!?。！？～~)…]\s*$/;
const ASKS =
  /\b(?:wh(?:at|ich|o|en|ere|y)|how|wie\w*|was|wann|wo|wer|welche\w*|warum|quel\w*|comment|combien|quand|que|cual\w*|cuant\w+|cuando|donde|como|quant\w+|qual\w*|dove|come)\b|多[少久大长]|什么|怎[么样]|哪|几|啥|咋|能不能/;
const OPENS_QUESTION =
  /^\W*(?:(?:and|but|so|ab|um|in|at|on|roughly|about) )?(?:\w+ )?(?:wh\w+|how|wie|was|wann|wo|wer|welche\w*|can|could|do|does|is|are|kann|gibt)\b/;

/** The question, with each word that the Vault took for a slip spelled as the passages have it. */
export function withoutTypos({ question, passages, statistics }: Input): string {
  if (!statistics.slips?.length) return question;
  const text = passages.flatMap((each) => [
    topicOf(each),
    ...each.sentences.map((sentence) => sentence.text),
  ]);
  const known = [...new Set(text.join(' ').match(WORD))];
  const asked = keywords(question, statistics.language);
  const slips = new Set(statistics.slips.map((at) => asked[at]?.word));
  return question.replace(WORD, (word) => {
    const typed = fold(word);
    return (slips.has(typed) && known.find((each) => isSlipFor(typed, fold(each)))) || word;
  });
}

/**
 * The clause of a chatty message that asks, since the reranker marks every passage down for the chat. What it asks about
 * may stand in the rest, so words from there that name one of the `topics` go with it.
 */
export function withoutChat({ question, statistics }: Input, topics: string): string {
  const clauses = question.split(CLAUSE_END);
  if (Buffer.byteLength(question) < CHAT_BYTES || clauses.length < 3) return question;
  const weightOf = (clause: string): number =>
    2 * Number(/[?？]\s*$/.test(clause)) +
    Number(ASKS.test(fold(clause))) +
    Number(OPENS_QUESTION.test(fold(clause)));
  const most = Math.max(...clauses.map(weightOf));
  const end = clauses.findLastIndex((clause) => weightOf(clause) === most);
  if (most < 2) return question;
  // "I can't find the switch, where is it?" needs the clause before.
  let start = end;
  const told = (): number =>
    keywords(clauses.slice(start, end + 1).join(''), statistics.language).filter(
      ({ word }) => !isStopWord(word, statistics.language),
    ).length;
  while (start > 0 && told() < (SENTENCE_END.test(clauses[start - 1]!) ? 1 : 3)) start -= 1;
  const rest = [...clauses.slice(0, start), ...clauses.slice(end + 1)].join('');
  const named = new Set(segment(fold(topics)));
  const telling = new Set(keywords(rest, statistics.language).map(({ word }) => word));
  const subjects = segment(rest).filter(
    (word) => word.length > 1 && named.has(fold(word)) && telling.has(fold(word)),
  );
  return [
    ...new Set(subjects),
    clauses
      .slice(start, end + 1)
      .join('')
      .trim(),
  ].join(' ');
}
