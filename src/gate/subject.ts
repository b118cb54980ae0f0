import type { Decision } from '../policy/bond-engine.ts';
import { chargeOf } from '../policy/budget.ts';
import type { Draft, Extract } from '../policy/draft.ts';
import type { Operation } from '../protocol/terms.ts';
import type { Document } from '../store/documents.ts';
import type { Store } from '../store/store.ts';
import { decideOnLeaving, overdraftsOf } from './exit-gate.ts';
import type { Attempt, Ruling, Steps } from './operation.ts';
import { isLocal, type Principal } from './principal.ts';
import { decideNow, decideTask, isOnOffer, standingOf } from './standing.ts';

/** What a request is about, as far as its decision depends on that. */
export interface Subject {
  operation: Operation;
  tool?: string | undefined;
  /** The document that it names. Null where none has that name. */
  named?: Document | null | undefined;
}

export const MISSING: Ruling = { verdict: 'deny', rules: ['limit:hidden-or-missing'], isHidden: true };

export function decideWhole(store: Store, who: Principal, { operation, tool }: Subject): Decision {
  const asker = standingOf(store, who);
  return tool === undefined ? decideNow(store, asker, operation) : decideTask(store, asker, tool);
}

/** Only a document that the asker can list anyway is refused aloud. */
function decideNamed(store: Store, who: Principal, operation: Operation, named: Document | null): Ruling {
  if (!named || !isOnOffer(named, operation)) return MISSING;
  const asker = standingOf(store, who);
  const decision = decideNow(store, asker, operation, named);
  const isListed =
    named.state === 'indexed' && decideNow(store, asker, 'metadata.read', named).verdict === 'allow';
  return { ...decision, isHidden: decision.verdict === 'deny' && !isListed };
}

/** The decision before anything is searched. Whoever may not ask at all is not told of a pause. */
export function decideOnEntry(store: Store, who: Principal, subject: Subject): Ruling {
  const { operation, tool, named } = subject;
  const whole = decideWhole(store, who, subject);
  if (whole.verdict === 'deny' || operation === 'bond.request' || operation === 'state.sync') return whole;
  const whilePaused = who.kind === 'owner' ? undefined : 'deny';
  if (tool !== undefined && !store.tools.enabled(tool)) return { ...MISSING, whilePaused };
  return { ...(named === undefined ? whole : decideNamed(store, who, operation, named)), whilePaused };
}

export const namesItsDocument = (operation: Operation): boolean =>
  operation === 'file.read' || operation === 'snippet.read';

/** The least that a reply from this document could be: its name, or one character that the asker has not had. */
export function leastDraft(operation: Operation, { id: document, hash, stamp }: Document): Draft {
  if (operation === 'file.read')
    return { type: 'listing', uses: [{ document, version: stamp, isRaw: true }] };
  const use = { document, version: hash ?? '' };
  return operation === 'metadata.read'
    ? { type: 'listing', uses: [use] }
    : { type: 'summary', uses: [{ ...use, text: '…' }] };
}

export interface Prospect extends Omit<Subject, 'named'> {
  /** A document, or a folder for whatever is new in it. */
  path?: string | undefined;
  /** The asker has had the reply's text, so it costs no budget. */
  isTold?: boolean;
}

/** A request's two decisions, on entry and at the exit gate, supposing that its reply draws on what is at the path. */
export const prospect =
  (store: Store) =>
  ({ who }: Attempt, { operation, tool, path, isTold }: Prospect): Pick<Steps<never>, 'decide'> => ({
    decide() {
      const document = path === undefined ? undefined : store.documents.at(path);
      const named = namesItsDocument(operation) ? document : undefined;
      const entry = decideOnEntry(store, who, { operation, tool, named });
      if (entry.verdict === 'deny' || path === undefined) return entry;
      const { whilePaused } = entry;
      if (document && !isOnOffer(document, operation)) return { ...MISSING, whilePaused };
      const asker = standingOf(store, who);
      const uses = document && !isTold && !isLocal(who) ? leastDraft(operation, document).uses : [];
      const charges = uses.flatMap((use) => ('text' in use ? chargeOf(use as Extract) : []));
      const overdrafts = overdraftsOf(store, asker, document ? [document] : [], charges);
      const exit = decideOnLeaving(
        store,
        asker,
        operation,
        [document ?? { path, declared: null }],
        overdrafts,
      );
      const isHeldOnEntry =
        exit.verdict === 'allow' && !namesItsDocument(operation) && entry.verdict !== 'allow';
      return { ...(isHeldOnEntry ? entry : exit), whilePaused };
    },
  });
