import { breachOf } from '../actors/assertions.ts';
import type { Core } from '../actors/core.ts';
import { isOnOffer } from '../actors/reach.ts';
import { decideNow, decideTask, nameOf } from '../actors/standing.ts';
import type { Output } from '../protocol/catalog/catalog.ts';
import { type Operation, READS, type Verdict } from '../protocol/terms.ts';
import type { Store } from '../store/store.ts';
import { alike, bondedPeers, newcomers, offeredDocuments } from './audience.ts';
import { askerIn, whatWasAsked } from './recorded.ts';
import { decideAgain, pastRequests } from './replay.ts';

type Preview = Output<'review.change'>;

/** One asker, one operation, and documents or a tool that are decided alike. */
interface Question {
  who: string;
  operation: Operation;
  paths: string[];
  decide(): Verdict;
}

const MOST_EXAMPLES = 5;

/** Reads the store as `apply` leaves it, in a transaction that is always rolled back. */
export function supposing<Result>(store: Store, apply: () => void, read: () => Result): Result {
  const rollBack = new Error('rolled back');
  let result!: Result;
  try {
    store.database.transaction(() => {
      apply();
      result = read();
      throw rollBack;
    });
  } catch (error) {
    if (error !== rollBack) throw error;
  }
  return result;
}

function questionsFor(store: Store, place: string): Question[] {
  const groups = alike(store, offeredDocuments(store), [place]).map((group) => ({
    first: group[0]!,
    paths: group.map(({ path }) => path),
  }));
  const tools = store.tools
    .all()
    .flatMap(({ manifest: { name } }) => (store.tools.enabled(name) ? name : []));
  return [...bondedPeers(store), ...newcomers(store)].flatMap(({ name: who, asker }): Question[] => [
    ...READS.flatMap((operation) =>
      groups
        .filter(({ first }) => isOnOffer(first, operation))
        .map(({ first, paths }) => ({
          who,
          operation,
          paths,
          decide: () => decideNow(store, asker, operation, first).verdict,
        })),
    ),
    ...tools.map((tool) => ({
      who,
      operation: 'task.submit' as const,
      paths: [tool],
      decide: () => decideTask(store, asker, tool).verdict,
    })),
  ]);
}

function shiftsIn(questions: Question[], before: Verdict[], after: Verdict[]): Preview['access'] {
  const shifted = questions.flatMap(({ who, operation, paths }, index) =>
    before[index] === after[index]
      ? []
      : { shift: { who, operation, before: before[index]!, after: after[index]! }, paths },
  );
  return [...Map.groupBy(shifted, ({ shift }) => JSON.stringify(shift)).values()].map((same) => {
    const paths = same.flatMap((each) => each.paths);
    return { ...same[0]!.shift, count: paths.length, examples: paths.slice(0, MOST_EXAMPLES) };
  });
}

/** Asks the real engine everything twice: as things stand, and with the change at `place` made. */
export function previewChange(core: Core, place: string, apply: () => void): Preview {
  const { store } = core;
  const questions = questionsFor(store, place);
  const records = pastRequests(store);
  const assertions = store.rules.assertions();
  const survey = (): {
    access: Verdict[];
    past: Verdict[];
    breaches: (string | undefined)[];
    open: Set<string>;
  } => ({
    access: questions.map((question) => question.decide()),
    past: records.map((record) => decideAgain(core, record)),
    open: new Set(core.scopes.open().documents.map(({ path }) => path)),
    breaches: assertions.map((assertion) => breachOf(store, assertion)),
  });
  const [before, after] = [survey(), supposing(store, apply, survey)];
  const access = shiftsIn(questions, before.access, after.access);
  const gaining = new Set(
    access.flatMap((shift) =>
      shift.operation === 'summary.read' && shift.before === 'deny' ? shift.who : [],
    ),
  );
  return {
    access,
    opened: after.open.difference(before.open).size,
    closed: before.open.difference(after.open).size,
    broken: assertions.flatMap(({ id, peer, path }, index) => {
      const breach = after.breaches[index];
      return breach && !before.breaches[index] ? { id, who: nameOf(store, peer), path, place: breach } : [];
    }),
    past: records.flatMap((record, index) => {
      const verdicts = { before: before.past[index]!, after: after.past[index]! };
      if (verdicts.before === verdicts.after) return [];
      const { sequence, time } = record;
      return { sequence, time, who: askerIn(store, record), what: whatWasAsked(record), ...verdicts };
    }),
    replayed: records.length,
    unanswered: records.filter(
      (record) =>
        record.intent === 'summary.read' &&
        record.responseType === 'not-found' &&
        gaining.has(askerIn(store, record)),
    ).length,
  };
}
