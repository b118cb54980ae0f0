import { NuncioError } from '../protocol/errors.ts';
import type { JobOutput, Passage, Sentence } from '../protocol/jobs.ts';
import { LIMITS } from '../protocol/limits.ts';
import { leadsOf } from '../text/passage.ts';
import { words } from '../text/words.ts';
import { type Extract, joined } from './draft.ts';

type Choice = JobOutput<'brain', 'pick'>;

/** A sentence in its passage. */
interface Pick {
  passage: Passage;
  sentence: Sentence;
}

const GAP = '[…]';
const LONGEST_LEAD = 180;
const FULL_SENTENCE = /[.!?。！？,;:，；]["'”’)]?$/;
/** A whole sentence can go without its note's title, unless that turns its meaning round. */
const NEGATING =
  /\b(?:never|not?|don['’]?t|avoid|myths?|old|outdated|wrong|false|cancell?ed|nie|nicht|keine?|pas|jamais|nunca|non|mai)\b|[不禁勿忌别]/i;

const lettersOf = (name: string): string => words(name).join('');
const sectionOf = ({ document, headings }: Passage): string => `${document} ${headings[0]}`;

/** The headings that a piece is led by, without those that the piece before it in the same note has had. */
function leadOf({ passage, sentence }: Pick, before: Passage | undefined, isAmongOthers: boolean): string[] {
  const { title, headings } = passage;
  if (before) {
    const shared = headings.findIndex((heading, at) => heading !== before.headings[at]);
    return shared < 0 ? headings.slice(-1) : headings.slice(shared);
  }
  const standsAlone = !sentence.kind && !isAmongOthers && FULL_SENTENCE.test(sentence.text);
  const isTitled = lettersOf(headings[0] ?? '').includes(lettersOf(title));
  const needsTitle = isAmongOthers || NEGATING.test(title) || (headings.length === 0 && !standsAlone);
  const names = needsTitle && !isTitled ? [title, ...headings] : headings;
  return standsAlone && passage.isTop && !names.some((name) => NEGATING.test(name)) ? [] : names;
}

function shortened(names: string[]): string[] {
  const most = Math.floor(LONGEST_LEAD / names.length);
  const isLong = names.join(' › ').length > LONGEST_LEAD;
  return names.map((name) =>
    isLong && name.length > most ? `${name.slice(0, most).toWellFormed()}…` : name,
  );
}

/** What stands between a sentence and the one before it in the reply. */
function joint({ at, block, under, marker = '', kind }: Sentence, before: Sentence): string {
  const isNext = at === before.at + 1;
  if (block === before.block) return !isNext ? ` ${GAP} ` : /[。！？，；：]$/.test(before.text) ? '' : ' ';
  const isGap = !isNext && under !== before.at;
  return isGap ? (kind || before.kind ? `\n${GAP}\n${marker}` : ` ${GAP}\n${marker}`) : `\n${marker}`;
}

function extractsOf(picks: Pick[], { isDated, isWhole }: Choice, withLinks: boolean): Extract[] {
  const pieces = [...Map.groupBy(picks, ({ passage }) => sectionOf(passage)).values()];
  const isAmongOthers = new Set(picks.map(({ passage }) => passage.document)).size > 1;
  return pieces.flatMap((piece, number) => {
    const ordered = piece.toSorted((one, other) => one.sentence.at - other.sentence.at);
    const { document, hash: version, date, isScan, headings, isTop } = piece[0]!.passage;
    const extracts = ordered.flatMap((pick, at): Extract[] => {
      const { passage, sentence } = pick;
      const { text, linked, line, page, marker = '', kind } = sentence;
      const own = { document, version, text, line, page, ...(withLinks && linked && { linked }) };
      const before = ordered[at - 1];
      if (before && before.passage.headings.join() === passage.headings.join())
        return [{ ...own, joint: joint(sentence, before.sentence) }];
      const names = shortened(leadOf(pick, before?.passage, isAmongOthers).filter(Boolean));
      const opening = before
        ? sentence.at === before.sentence.at + 1
          ? '\n'
          : `\n${GAP}\n`
        : number > 0
          ? '\n\n'
          : '';
      const colon = /[:：?？]$/.test(names.at(-1) ?? ':') ? '' : ':';
      const skipped = isWhole && passage.isRest && !before ? `${GAP}\n` : '';
      const isBelow = kind || ordered[at + 1]?.sentence.kind;
      return [
        ...names.map((name, level) => ({
          document,
          version,
          text: name,
          joint: level > 0 ? ' › ' : opening,
        })),
        { ...own, joint: (names.length > 0 ? colon + (isBelow ? '\n' : ' ') : opening) + skipped + marker },
      ];
    });
    const { line, page } = piece[0]!.sentence;
    const section = isTop ? undefined : shortened(headings).join(' › ');
    extracts[0]!.source = { ...(page ? { page } : { line }), section, date, isScan };
    if (isDated && date && !joined(extracts).includes(date)) extracts.at(-1)!.ending = ` (${date})`;
    return extracts;
  });
}

/**
 * The one place where sentences become a reply. Whatever the Brain picks, each sentence comes with what heads it,
 * keeps its order, number and state, and stays with its own note. Picks are taken, best first, while they fit.
 */
export function compose(passages: Passage[], choice: Choice): Extract[] {
  const characters = choice.isWhole ? LIMITS.wholeCharacters : LIMITS.summaryCharacters;
  const fits = (extracts: Extract[], spare = 0): boolean => joined(extracts).length + spare <= characters;
  let taken: Pick[] = [];
  let isCut = false;
  for (const [passageIndex, sentenceIndex] of choice.picks) {
    const passage = passages[passageIndex];
    const picked = passage?.sentences[sentenceIndex];
    if (!passage || !picked) throw new NuncioError('internal');
    const added = [picked, ...leadsOf(picked, passage.sentences)]
      .filter(
        ({ at }) =>
          !taken.some((each) => each.passage.document === passage.document && each.sentence.at === at),
      )
      .map((sentence) => ({ passage, sentence }));
    const isTaken =
      taken.length === 0 ||
      fits(extractsOf([...taken, ...added], choice, false), choice.isWhole ? GAP.length + 1 : 0);
    if (isTaken) taken = [...taken, ...added];
    isCut =
      choice.isWhole === true &&
      (!isTaken || (passage.isCut === true && picked === passage.sentences.at(-1)));
    if (isCut && !isTaken) break;
  }
  const linked = extractsOf(taken, choice, true);
  const extracts = fits(linked, isCut ? GAP.length + 1 : 0) ? linked : extractsOf(taken, choice, false);
  if (isCut) extracts.at(-1)!.ending = `\n${GAP}`;
  return fits(extracts) ? extracts : trimmed(extracts, joined(extracts).length - characters);
}

/** One sentence and what heads it can be too long. The longest part gives way, and says so. */
function trimmed(extracts: Extract[], excess: number): Extract[] {
  const longest = extracts.reduce((one, other) => (other.text.length > one.text.length ? other : one));
  const keep = Math.max(longest.text.length - excess - GAP.length - 1, LIMITS.nameCharacters);
  const text = `${longest.text.slice(0, keep).toWellFormed()} ${GAP}`;
  const saved = longest.text.length - text.length;
  if (saved <= 0) return extracts;
  const shorter = extracts.map((extract) => (extract === longest ? { ...extract, text } : extract));
  return saved < excess ? trimmed(shorter, excess - saved) : shorter;
}
