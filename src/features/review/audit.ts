import type { Handlers } from '../../gate/call.ts';
import type { Parts } from '../../gate/parts.ts';
import { nameOf, standingOf, viewFor } from '../../gate/standing.ts';
import { redact } from '../../policy/redaction.ts';
import { plainNameOf } from '../../policy/shown-names.ts';
import type { AUDIT_METHODS } from '../../protocol/catalog/audit.ts';
import { duration, millisecondsIn } from '../../protocol/catalog/method.ts';
import { signCheckpoint, verifyChain } from '../../store/audit-chain.ts';
import { unansweredQuestions } from './past.ts';
import { tell } from './sentences.ts';

/** A bare date is a day in the node's own time zone, from its first moment to its last. */
function isoTime(moment: string | undefined, timeOfDay: '00:00' | '24:00'): string | undefined {
  if (moment === undefined) return undefined;
  if (duration.safeParse(moment).success) return new Date(Date.now() - millisecondsIn(moment)).toISOString();
  return new Date(moment.includes('T') ? moment : `${moment}T${timeOfDay}`).toISOString();
}

export const auditHandlers: Handlers<Parts, typeof AUDIT_METHODS> = {
  'audit.list'({ store, floods, names }, { peer, since, until, document, ...filter }, caller) {
    floods.flush();
    const asker = standingOf(store, caller);
    const view = viewFor(store, asker);
    const shown = (path: string): string => {
      const present = store.documents.at(path);
      return present ? names.of(asker, present) : plainNameOf(path, view);
    };
    const found = store.audit.find({
      ...filter,
      document: document && (names.resolve(asker, document)?.path ?? redact(document, view)),
      actor: caller.kind === 'owner' ? undefined : caller.id,
      peer: peer && store.peers.resolve(peer).id,
      since: isoTime(since, '00:00'),
      until: isoTime(until, '24:00'),
    });
    const records =
      view === 'owner' ? found : found.map((each) => ({ ...each, resources: each.resources.map(shown) }));
    const peers = new Set(records.flatMap((record) => record.peer ?? []));
    return {
      records,
      names: Object.fromEntries([...peers].map((id) => [id, nameOf(store, id)])),
      told: Object.fromEntries(records.map((record) => [record.sequence, tell(store, record)])),
    };
  },
  unanswered: ({ store }) => ({ questions: unansweredQuestions(store) }),
  'audit.verify': async ({ store, identity, home }, { checkpoint }) => ({
    ok: true,
    ...(await verifyChain(store.audit, identity, home.archive, checkpoint)),
  }),
  'audit.checkpoint': ({ store, identity }) => signCheckpoint(store.audit, identity),
};
