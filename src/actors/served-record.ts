import type { Decision } from '../policy/bond-engine.ts';
import { strictest } from '../policy/labels.ts';
import { redact } from '../policy/redaction.ts';
import type { Envelope, Message, Reply } from '../protocol/wire.ts';
import type { AuditEntry } from '../store/audit.ts';
import type { Document } from '../store/documents.ts';
import type { Store } from '../store/store.ts';
import type { Core } from './core.ts';
import { isLocal, sensitivityOfDocument, standingOf, STRANGER } from './standing.ts';

/** Who a message is from, as far as that has been established. */
export interface Sender {
  /** A peer's id, or `stranger`, `owner` or an agent. */
  asker: string;
  publicKey?: string | undefined;
  /** Present once the envelope has passed the clock and replay checks, and so must be remembered. */
  accepted?: Envelope | undefined;
}

export interface Served {
  message?: Message | undefined;
  decision: Decision;
  reply: Reply;
  /** What the audit keeps in place of a reply that holds a file's bytes. */
  recorded?: object | undefined;
  documents?: Document[];
  states?: string[] | undefined;
}

export function withoutSecrets(value: unknown): unknown {
  if (typeof value === 'string') return redact(value, 'contacts');
  if (Array.isArray(value)) return value.map(withoutSecrets);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, withoutSecrets(each)]));
}

export function responseTypeOf(reply: Reply): string {
  return reply.outcome === 'answered' ? reply.content.type : reply.outcome;
}

function askedIn({ body }: Message): unknown {
  if ('profile' in body) return { name: body.profile.name, addresses: body.profile.addresses };
  if ('changes' in body) return body;
  if (!('request' in body)) return undefined;
  const { request, ...asked } = body;
  return { request, ...(withoutSecrets(asked) as object) };
}

/** How an audit record names documents: by their paths, and by the strictest of their labels. */
export function auditedDocuments(
  store: Store,
  documents: Document[],
): Pick<AuditEntry, 'resources' | 'sensitivity'> {
  const [first, ...others] = documents.map((document) => sensitivityOfDocument(store, document));
  return {
    resources: documents.map(({ path }) => path),
    sensitivity: first ? strictest(first, ...others) : null,
  };
}

/** Writes a message and its reply as one record. Call it inside the transaction that must precede the reply. */
export function recordServed({ store, floods, metrics }: Core, sender: Sender, served: Served): void {
  const { asker, publicKey = null, accepted } = sender;
  const { message, decision, reply, recorded, documents = [], states } = served;
  const { level } = standingOf(store, asker);
  const isBonded = !isLocal(asker) && level !== 'stranger' && level !== 'blocked';
  const entry: AuditEntry = {
    kind: 'served',
    actor: isLocal(asker) ? asker : isBonded ? 'peer' : STRANGER,
    peer: isLocal(asker) || asker === STRANGER ? null : asker,
    publicKey,
    intent: message?.intent ?? 'unread',
    decision: decision.verdict,
    rule: decision.rules.join(),
    ...auditedDocuments(store, documents),
    responseType: responseTypeOf(reply),
    error: reply.outcome === 'error' ? reply.code : undefined,
    asked: message && askedIn(message),
    // The owner's own answers are not redacted, and did not leave.
    left: level === 'owner' ? undefined : (recorded ?? reply),
    states,
  };
  if (accepted) store.seenEnvelopes.remember(accepted);
  if (accepted && isBonded) store.peers.markSeen(asker);
  metrics.requests.inc({ intent: entry.intent, decision: entry.decision });
  store.rules.countHits(decision.rules);
  if (entry.actor === STRANGER) floods.record(entry);
  else store.audit.append(entry);
}
