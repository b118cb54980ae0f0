import { setImmediate } from 'node:timers/promises';
import { breachOf } from '../../gate/assertions.ts';
import { isOnOffer, nameOf } from '../../gate/standing.ts';
import type { AuditRecord } from '../../protocol/audit.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import { type Operation, READS, type Verdict } from '../../protocol/terms.ts';
import { bondedPeers, grouping, NEWCOMERS, offeredDocuments, type ReviewNeeds } from './audience.ts';
import { askerOf, pastRequests } from './past.ts';
import { type Replayed, replayOf, verdictOn } from './replay.ts';
import { requestIn } from './sentences.ts';

type Preview = Output<'review.change'>;

/** One asker, one operation, and documents or a tool that are decided alike. */
interface Question {
  who: string;
  operation: Operation;
  paths: string[];
  decide(): Verdict;
}

const MOST_EXAMPLES = 5;
const BATCH_MS = 15;

function questionsFor(core: ReviewNeeds, place: string): Question[] {
  const { store } = core;
  const groups = grouping(store, [place])(offeredDocuments(store)).map((group) => ({
    first: group[0]!,
    paths: group.map(({ path }) => path),
  }));
  const subjects = [
    ...READS.flatMap((operation) =>
      groups.flatMap(({ first, paths }) =>
        isOnOffer(first, operation) ? { operation, path: first.path, paths } : [],
      ),
    ),
    ...store.tools
      .all()
      .flatMap(({ name, isEnabled }) =>
        isEnabled ? { operation: 'task.submit' as const, tool: name, paths: [name] } : [],
      ),
  ];
  return [...bondedPeers(store), ...NEWCOMERS].flatMap(({ name, who }) =>
    subjects.map((subject) => ({ ...subject, who: name, decide: () => verdictOn(core, who, subject) })),
  );
}

function shiftsIn(questions: Question[], before: Verdict[], after: Verdict[]): Preview['access'] {
  const shifted = questions.flatMap(({ who, operation, paths }, index) =>
    before[index] === after[index]
      ? []
      : { shift: { who, operation, before: before[index]!, after: after[index]! }, paths },
  );
  return [...Map.groupBy(shifted, ({ shift }) => JSON.stringify(shift)).values()].map((same) => {
    const count = same.reduce((sum, { paths }) => sum + paths.length, 0);
    const examples = same.flatMap(({ paths }) => paths.slice(0, MOST_EXAMPLES)).slice(0, MOST_EXAMPLES);
    return { ...same[0]!.shift, count, examples };
  });
}

/** Each batch is decided both ways in one turn of the event loop, so that nothing but the change can differ. */
async function replayTwice(
  core: ReviewNeeds,
  records: AuditRecord[],
  apply: () => void,
): Promise<[was: Replayed, is: Replayed][]> {
  const pairs: [Replayed, Replayed][] = [];
  while (pairs.length < records.length) {
    const batch: [Replayed, () => Replayed][] = [];
    let end: number | undefined;
    for (const record of records.slice(pairs.length)) {
      const replay = replayOf(core, record);
      batch.push([replay(), replay]);
      // The first may have had to fill the caches that the last rollback emptied.
      if (performance.now() > (end ??= performance.now() + BATCH_MS)) break;
    }
    core.store.database.supposing(apply, () => batch.forEach(([was, replay]) => pairs.push([was, replay()])));
    await setImmediate();
  }
  return pairs;
}

/** Asks the gate everything twice: as things stand, and with the change at `place` made. */
export async function previewChange(core: ReviewNeeds, place: string, apply: () => void): Promise<Preview> {
  const { store } = core;
  const records = await pastRequests(store);
  const replayed = await replayTwice(core, records, apply);
  const questions = questionsFor(core, place);
  const assertions = store.rules.assertions();
  const survey = () => ({
    access: questions.map((question) => question.decide()),
    open: new Set(core.scopes.open().documents.map(({ id }) => id)),
    breaches: assertions.map((assertion) => breachOf(store, assertion)),
  });
  const [before, after] = [survey(), store.database.supposing(apply, survey)];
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
      const [was, is] = replayed[index]!;
      const documents = is.documents - was.documents;
      if (was.verdict === is.verdict && (documents === 0 || is.verdict === 'deny')) return [];
      const { sequence, time } = record;
      const who = nameOf(store, askerOf(record));
      return {
        sequence,
        time,
        who,
        what: requestIn(store, record),
        before: was.verdict,
        after: is.verdict,
        documents,
      };
    }),
    replayed: records.length,
    unanswered: records.filter(
      (record) =>
        record.intent === 'summary.read' &&
        record.responseType === 'not-found' &&
        gaining.has(nameOf(store, askerOf(record))),
    ).length,
  };
}
