import type { Handlers } from '../../gate/call.ts';
import type { Parts } from '../../gate/parts.ts';
import { nameOf, standingOf, viewFor } from '../../gate/standing.ts';
import { redact } from '../../policy/redaction.ts';
import { plainNameOf } from '../../policy/shown-names.ts';
import type { AUDIT_METHODS } from '../../protocol/catalog/audit.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import { duration, millisecondsIn } from '../../protocol/catalog/method.ts';
import { signCheckpoint, verifyChain } from '../../store/audit-chain.ts';
import { runInSlices } from '../../system/slices.ts';
import { unansweredQuestions } from './past.ts';
import { tell } from './sentences.ts';

const PAGE = 1000;
/** Records of listings are large, and a reply is written in one go. */
const PAGE_CHARACTERS = 2_000_000;

/** A bare date is a day in the node's own time zone, from its first moment to its last. */
function isoTime(moment: string | undefined, timeOfDay: '00:00' | '24:00'): string | undefined {
  if (moment === undefined) return undefined;
  if (duration.safeParse(moment).success) return new Date(Date.now() - millisecondsIn(moment)).toISOString();
  return new Date(moment.includes('T') ? moment : `${moment}T${timeOfDay}`).toISOString();
}

export const auditHandlers: Handlers<Parts, typeof AUDIT_METHODS> = {
  async 'audit.list'({ store, floods, names }, { peer, since, until, document, last, ...range }, caller) {
    floods.flush();
    const asker = standingOf(store, caller);
    const view = viewFor(store, asker);
    const shown = (path: string): string => {
      const present = store.documents.at(path);
      return present ? names.of(asker, present) : plainNameOf(path, view);
    };
    const filter = {
      ...range,
      document: document && (names.resolve(asker, document)?.path ?? redact(document, view)),
      actor: caller.kind === 'owner' ? undefined : caller.id,
      peer: peer && store.peers.resolve(peer).id,
      since: isoTime(since, '00:00'),
      until: isoTime(until, '24:00'),
    };
    const page: Output<'audit.list'> = { records: [], names: {}, told: {} };
    function* fill(): Generator<unknown> {
      let characters = 0;
      for (const found of store.audit.search(filter, last !== undefined)) {
        yield;
        if (!found) continue;
        const record = view === 'owner' ? found : { ...found, resources: found.resources.map(shown) };
        if (record.peer) page.names[record.peer] ??= nameOf(store, record.peer);
        page.told[record.sequence] = tell(store, record);
        if (page.records.push(record) === (last ?? PAGE)) return;
        if (!last && (characters += JSON.stringify(record).length) > PAGE_CHARACTERS) return;
      }
    }
    await runInSlices(fill());
    return last ? { ...page, records: page.records.toReversed() } : page;
  },
  unanswered: async ({ store }) => ({ questions: await unansweredQuestions(store) }),
  'audit.verify': async ({ store, identity, home }, { checkpoint }) => ({
    ok: true,
    ...(await verifyChain(store.audit, identity, home.archive, checkpoint)),
  }),
  'audit.checkpoint': ({ store, identity }) => signCheckpoint(store.audit, identity),
};
