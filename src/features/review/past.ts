import { OWNER } from '../../gate/principal.ts';
import { nameOf } from '../../gate/standing.ts';
import type { AuditRecord } from '../../protocol/audit.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import { REQUEST_INTENTS } from '../../protocol/wire.ts';
import type { Store } from '../../store/store.ts';
import { runInSlices } from '../../system/slices.ts';

type Asked = Partial<
  Record<'request' | 'question' | 'path' | 'tool' | 'cwd' | 'host', string> & {
    offset: number;
    actions: string[];
    fetches: (object | null)[];
  }
>;

export const askedIn = ({ asked }: AuditRecord): Asked => asked ?? {};

export const askerOf = ({ kind, peer, actor }: AuditRecord): string =>
  kind === 'served' && peer ? peer : actor;

const LATEST_REQUESTS = 1000;
/** Each is parsed again and looks at the disk. */
const LATEST_CALLS = 200;

/** What an agent does that rules decide. The last two are its questions to a peer. */
const CALLS = ['toolcall', 'network.connect', 'ask', 'list'];

/** Newest first. A request that waited was sent again and again, and only its last attempt counts. */
async function latest(
  store: Store,
  kind: AuditRecord['kind'],
  intents: string[],
  most: number,
): Promise<AuditRecord[]> {
  const sequences = intents.flatMap((intent) => store.audit.latest(kind, intent, most));
  const requests = new Map<string, AuditRecord>();
  function* read(): Generator<unknown> {
    for (const sequence of sequences.toSorted((one, other) => other - one)) {
      const record = store.audit.at(sequence, 'skip');
      if (record && record.actor !== OWNER.id) {
        const request = `${askerOf(record)} ${askedIn(record).request ?? sequence}`;
        if (!requests.has(request) && requests.set(request, record).size === most) return;
      }
      yield;
    }
  }
  await runInSlices(read());
  return [...requests.values()];
}

/** The latest of what peers and agents asked for, newest first. */
export const pastRequests = async (store: Store, most = LATEST_REQUESTS): Promise<AuditRecord[]> =>
  [
    ...(await latest(store, 'served', Object.keys(REQUEST_INTENTS), most)),
    ...(await latest(store, 'act', CALLS, Math.min(most, LATEST_CALLS))),
  ].toSorted((one, other) => other.sequence - one.sequence);

const wordsOf = (record: AuditRecord): string =>
  (askedIn(record).question ?? '')
    .toLowerCase()
    .replaceAll(/[\s\p{P}]+/gu, ' ')
    .trim();

/** The most often asked first. A question leaves the list once each who missed an answer has had one. */
export async function unansweredQuestions(store: Store): Promise<Output<'unanswered'>['questions']> {
  const questions = (await latest(store, 'served', ['summary.read'], LATEST_REQUESTS)).filter(
    ({ peer, responseType }) => peer && (responseType === 'not-found' || responseType === 'summary'),
  );
  return [...Map.groupBy(questions, wordsOf).values()]
    .flatMap((same) => {
      const answeredAt = (peer: string | null): number =>
        same.find((each) => each.peer === peer && each.responseType === 'summary')?.sequence ?? 0;
      const missed = same.filter(({ peer, sequence }) => sequence > answeredAt(peer));
      if (!missed[0]) return [];
      const askers = [...new Set(missed.map(askerOf))].map((id) => ({ id, name: nameOf(store, id) }));
      return {
        question: askedIn(missed[0]).question ?? '',
        askers,
        times: missed.length,
        time: missed[0].time,
      };
    })
    .toSorted((one, other) => other.times - one.times);
}
