import type { Conversations } from '../../actors/conversations.ts';
import type { Handlers } from '../../gate/call.ts';
import { OWNER } from '../../gate/principal.ts';
import { graphs } from '../../machines/graphs.ts';
import type { Input, Output } from '../../protocol/catalog/catalog.ts';
import type { MachineName, REVIEW_METHODS } from '../../protocol/catalog/review.ts';
import { isWithin, WHOLE_VAULT } from '../../protocol/paths.ts';
import type { Document } from '../../store/documents.ts';
import { inSlices, runInSlices } from '../../system/slices.ts';
import type { Peering } from '../peers/parts.ts';
import { applyLabel, removeLabel, requireExisting } from '../sharing/methods.ts';
import {
  bondedPeers,
  grouping,
  NEWCOMERS,
  offeredDocuments,
  readsOf,
  type ReviewNeeds,
  standIns,
  type Surveyed,
  totalOf,
} from './audience.ts';
import { previewChange } from './change.ts';
import { pastRequests } from './past.ts';
import { draftRule } from './rules.ts';
import { tell } from './sentences.ts';
import { sentenceOf, traceCommand, tracePeer, traceRecord, traceRequest } from './traces.ts';

const MOST_FOLDERS = 50;
const MOST_PEERS = 30;
const LATEST_OFFERED = 100;

type Matrix = Output<'review.matrix'>;

/** A row for the folder as a whole, then one for each folder in it. */
async function matrixOf(core: ReviewNeeds, { folder, ifResumed }: Input<'review.matrix'>): Promise<Matrix> {
  const { store } = core;
  let isPaused = false;
  const alike = grouping(store);
  const documents = offeredDocuments(store).filter(({ path }) => isWithin(folder, path));
  const start = folder === WHOLE_VAULT ? 0 : folder.length + 1;
  const childHolding = ({ path }: Document): string | undefined =>
    path.includes('/', start) ? path.slice(0, path.indexOf('/', start)) : undefined;
  const children = [...Map.groupBy(documents, childHolding)]
    .flatMap(([path, held]) => (path === undefined ? [] : { path, held }))
    .toSorted((one, other) => one.path.localeCompare(other.path));
  const peers = bondedPeers(store);
  const askers = [...peers.slice(0, MOST_PEERS), ...NEWCOMERS];
  const standInsAt = standIns(store, askers);
  const folders: Matrix['folders'] = [];
  function* fill(): Generator<unknown> {
    for (const { path, held } of [{ path: folder, held: documents }, ...children.slice(0, MOST_FOLDERS)]) {
      const cells: Surveyed[][] = askers.map(() => []);
      for (const group of alike(held)) {
        const decided = standInsAt(group[0]!.path);
        const surveyed = new Map(
          [...new Set(decided)].map((who) => [who, readsOf(core, who, [group], ifResumed)[0]!]),
        );
        isPaused ||= surveyed.values().some((each) => each.isPaused);
        yield decided.forEach((who, at) => cells[at]!.push(surveyed.get(who)!));
      }
      folders.push({ path, documents: held.length, cells: cells.map(totalOf) });
    }
  }
  await runInSlices(fill());
  return {
    askers: askers.map(({ name }) => name),
    folders,
    isPaused,
    leftOut: {
      folders: Math.max(0, children.length - MOST_FOLDERS),
      peers: Math.max(0, peers.length - MOST_PEERS),
    },
  };
}

type Needs = ReviewNeeds & Peering & { conversations: Conversations };

const LATEST_RECORDS = 1000;

type Counts = Pick<Output<'review.machines'>['machines'][number], 'counted' | 'counts'>;

/** How many things are in each state of each machine. */
async function countsOf({ store, gate, conversations }: Needs): Promise<Record<MachineName, Counts>> {
  const endings: string[] = [];
  await inSlices(store.audit.search({}, true).take(LATEST_RECORDS), (record) => {
    const state = record?.states?.at(-1);
    if (state && state !== 'acting') endings.push(state);
  });
  const count = (counted: string, rows: string | undefined, live: string[] = []) => {
    const sql = `select state, count(*) as count from ${rows} group by state`;
    const stored = rows ? store.database.all<{ state: string; count: number }>(sql) : [];
    const counts = Object.fromEntries(stored.map(({ state, count }) => [state, count]));
    for (const state of live) counts[state] = (counts[state] ?? 0) + 1;
    return { counted, counts };
  };
  return {
    request: count(
      `requests in flight, and how those in the last ${LATEST_RECORDS} audit records ended`,
      undefined,
      [...gate.states(), ...endings],
    ),
    conversation: count('askers who have just asked', undefined, conversations.states()),
    approval: count('cards on record', 'cards'),
    bond: count('known peers', 'peers'),
    run: count('runs on record', 'runs'),
    trigger: count('triggers', 'triggers'),
  };
}

export const reviewHandlers: Handlers<Needs, typeof REVIEW_METHODS> = {
  async 'review.machines'(core) {
    const counts = await countsOf(core);
    return { machines: graphs().map((graph) => ({ ...graph, ...counts[graph.name] })) };
  },

  'review.record': ({ store }, { sequence }) => traceRecord(store, sequence),
  'review.latest': async ({ store }) => ({
    requests: (await pastRequests(store, LATEST_OFFERED)).map((record) => ({
      sequence: record.sequence,
      ...tell(store, record),
    })),
  }),
  'review.peer': tracePeer,
  'review.request': traceRequest,
  'review.command': traceCommand,

  'review.matrix'(core, input) {
    if (input.folder !== WHOLE_VAULT) requireExisting(core, input.folder);
    return matrixOf(core, input);
  },

  async 'review.change'(core, { change: { method, input } }) {
    const { rules } = core.store;
    if (method === 'rules.remove') return previewChange(core, () => rules.remove(input.id));
    if (method === 'rules.add') {
      const draft = draftRule(core, input);
      if (draft.kind === 'read' || draft.kind.endsWith('.read')) requireExisting(core, draft.pattern);
      const preview = await previewChange(core, () => {
        rules.add(draft, OWNER.id);
        core.documents.follow();
      });
      return { ...preview, rule: sentenceOf(core.store, draft) };
    }
    if (method === 'unlabel') return previewChange(core, () => removeLabel(core, input), input.path);
    requireExisting(core, input.path);
    return previewChange(core, () => applyLabel(core, input), input.path);
  },
};
