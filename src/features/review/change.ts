import { breachOf } from '../../gate/assertions.ts';
import type { Principal } from '../../gate/principal.ts';
import { isOnOffer, nameOf } from '../../gate/standing.ts';
import type { Prospect } from '../../gate/subject.ts';
import { changedPlaces, type Policy } from '../../policy/places.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import { isWithin, outermost } from '../../protocol/paths.ts';
import { agentRuleKind } from '../../protocol/rules.ts';
import { READS, type Verdict } from '../../protocol/terms.ts';
import type { Document } from '../../store/documents.ts';
import type { Store } from '../../store/store.ts';
import { inSlices, runInSlices, whenThereIsTime } from '../../system/slices.ts';
import { bondedPeers, grouping, type Named, NEWCOMERS, type ReviewNeeds, standIns } from './audience.ts';
import { askerOf, pastRequests } from './past.ts';
import { replayOf, verdictOn } from './replay.ts';
import { requestIn } from './sentences.ts';

type Preview = Output<'review.change'>;

/** One operation on documents or a tool that are decided alike. */
interface Subject {
  asked: Prospect;
  paths: string[];
  /** For each asker, who is decided in its place. */
  standIns: Principal[];
}

type Both<Answer> = [was: Answer, is: Answer];

const MOST_EXAMPLES = 5;

const policyOf = ({ labels, rules }: Store): Policy => ({ labels: labels.current(), rules: rules.current() });

const agentRulesIn = ({ rules }: Policy): string =>
  rules.flatMap(({ id, kind }) => ((agentRuleKind.options as string[]).includes(kind) ? id : [])).join();

/** What lies at the change's own place, or where it makes a label or a rule follow. Nothing else can be decided anew. */
function subjectsOf(store: Store, askers: Named[], [before, after]: Both<Policy>, place?: string): Subject[] {
  const places = outermost([...(place ? [place] : []), ...changedPlaces(before, after)]);
  const standInsAt = standIns(store, askers, [...new Set([...before.rules, ...after.rules])]);
  const documents = places
    .flatMap((each) => store.documents.within(each))
    .filter((document) => isOnOffer(document, 'file.read'));
  const marked = [...places, ...after.labels.followed.keys(), ...after.rules.map(({ pattern }) => pattern)];
  const groups = grouping(
    store,
    marked,
  )(documents).map((group) => ({
    first: group[0]!,
    paths: group.map(({ path }) => path),
    standIns: standInsAt(group[0]!.path),
  }));
  const tools = store.tools
    .all()
    .filter(({ name, isEnabled }) => isEnabled && places.some((each) => isWithin(each, name)));
  return [
    ...READS.flatMap((operation) =>
      groups.flatMap(({ first, ...group }) =>
        isOnOffer(first, operation) ? { asked: { operation, path: first.path }, ...group } : [],
      ),
    ),
    ...tools.map(({ name }) => ({
      asked: { operation: 'task.submit' as const, tool: name },
      paths: [name],
      standIns: standInsAt(name),
    })),
  ];
}

function shiftsOf(asker: number, subjects: Subject[], verdicts: Both<Map<Principal, Verdict>>[]) {
  const shifts = new Map<string, Omit<Preview['access'][number], 'who'>>();
  for (const [at, { asked, paths, standIns: decided }] of subjects.entries()) {
    const [was, is] = verdicts[at]!.map((each) => each.get(decided[asker]!)) as Both<Verdict>;
    if (was === is) continue;
    const { operation } = asked;
    const key = `${operation} ${was} ${is}`;
    const shift = shifts.get(key) ?? { operation, before: was, after: is, count: 0, examples: [] };
    shifts.set(key, shift);
    shift.count += paths.length;
    shift.examples.push(...paths.slice(0, MOST_EXAMPLES - shift.examples.length));
  }
  return [...shifts.values()];
}

/** Reads the store under a policy. */
type Under = <Result>(read: () => Result) => Result;

/** Makes the change once, since following it to copies is dear, and keeps what a decision can see of that. */
function beforeAndAfter(store: Store, apply: () => void): { policies: Both<Policy>; unders: Both<Under> } {
  const { database, documents, labels, rules } = store;
  const [before, { version }] = [policyOf(store), documents.journal()];
  const [after, touched] = database.supposing(apply, (): [Policy, Document[]] => [
    policyOf(store),
    documents
      .journal()
      .since(version)
      ?.map((id) => documents.get(id)!) ?? documents.all(),
  ]);
  function under(policy: Policy, rows: Document[]): Under {
    const openings = [...Map.groupBy(rows, ({ isOpened }) => isOpened)];
    const suppose = (): void => {
      labels.suppose(policy.labels);
      rules.suppose(policy.rules);
      for (const [isOpened, alike] of openings)
        documents.update(
          alike.map(({ id }) => id),
          { isOpened },
        );
    };
    return (read) => database.supposing(suppose, read);
  }
  return { policies: [before, after], unders: [under(before, []), under(after, touched)] };
}

/** Each batch is decided both ways in one turn of the event loop, so that nothing but the change can differ. */
async function bothWays<Item, Answer>(
  [underBefore, underAfter]: Both<Under>,
  items: Item[],
  questionFor: (item: Item) => () => Answer,
): Promise<Both<Answer>[]> {
  const pairs: Both<Answer>[] = [];
  const batch: [Answer, () => Answer][] = [];
  const steps = items
    .values()
    .map(questionFor)
    .map((ask) => batch.push([ask(), ask]));
  await runInSlices(steps, (slice) => {
    const hasMore = underBefore(slice);
    if (batch.length > 0) underAfter(() => batch.splice(0).forEach(([was, ask]) => pairs.push([was, ask()])));
    return hasMore;
  });
  return pairs;
}

/** Asks the gate everything twice: as things stand, and with the change made. A label's change names its `place`. */
export async function previewChange(core: ReviewNeeds, apply: () => void, place?: string): Promise<Preview> {
  const { store } = core;
  const askers = [...bondedPeers(store), ...NEWCOMERS];
  const { policies, unders } = beforeAndAfter(store, apply);
  const subjects = await whenThereIsTime(() => subjectsOf(store, askers, policies, place));
  const verdicts = await bothWays(
    unders,
    subjects,
    ({ asked, standIns: decided }) =>
      () =>
        new Map([...new Set(decided)].map((who) => [who, verdictOn(core, who, asked)])),
  );
  const access: Preview['access'] = [];
  await inSlices(askers.entries(), ([at, { name: who }]) =>
    access.push(...shiftsOf(at, subjects, verdicts).map((shift) => ({ who, ...shift }))),
  );
  const records = await pastRequests(store);
  // An agent's acts are slow to judge, and no label or rule of the vault has a say in them.
  const bearing =
    agentRulesIn(policies[0]) === agentRulesIn(policies[1])
      ? records.filter(({ kind }) => kind !== 'act')
      : records;
  const replayed = await bothWays(unders, bearing, (record) => replayOf(core, record));
  const assertions = store.rules.assertions();
  const survey = () => ({
    open: new Set(core.scopes.open().documents.map(({ id }) => id)),
    breaches: assertions.map((assertion) => breachOf(store, assertion)),
  });
  const [before, after] = (await bothWays(unders, [survey], (ask) => ask))[0]!;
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
    past: bearing.flatMap((record, index) => {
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
