import { hash } from 'node:crypto';
import type { Caller, CardKind } from '../../gate/call.ts';
import type { CardDraft } from '../../gate/cards.ts';
import type { Parts } from '../../gate/parts.ts';
import { isAgent, type Principal } from '../../gate/principal.ts';
import { decideQuestion, nameOf, subjectOf } from '../../gate/standing.ts';
import { withoutSecrets } from '../../policy/redaction.ts';
import { callTitle, purposeOf } from '../../protocol/catalog/call-title.ts';
import { findMethod, type Input } from '../../protocol/catalog/catalog.ts';
import type { Described, Method, Target } from '../../protocol/catalog/method.ts';
import { NuncioError, invalidInput } from '../../protocol/errors.ts';
import { parse } from '../../protocol/parse.ts';
import { WHOLE_VAULT } from '../../protocol/paths.ts';
import type { Card } from '../../store/cards.ts';
import type { Store } from '../../store/store.ts';
import { inSlices } from '../../system/slices.ts';
import { requireWorksRemotely, proveOwner, type SessionNeeds } from './session.ts';

export type CallCardNeeds = Pick<Parts, 'store' | 'documents'> & {
  /** A target as it stands now. A card's fingerprint is the hash of this. */
  describe(target: Target, input: unknown): Described;
};

const FREE_TEXT = ['question', 'note', 'input', 'prompt', 'command', 'env'];

/** The answer to an agent's call that only the owner may make. */
export class CardRaised extends NuncioError {
  readonly card: string;

  constructor({ id }: Card) {
    super(
      'approval-required',
      `Nothing has happened yet: this needs the owner, and waits as card ${id}.`,
      `The owner answers with "nuncio approve ${id}". "nuncio wait ${id}" waits for that. Do not look for another way round.`,
    );
    this.card = id;
  }
}

const without = (input: Record<string, unknown>, fields: string[] = []): Record<string, unknown> =>
  Object.fromEntries(Object.entries(input).filter(([key]) => !fields.includes(key)));

export function inputForAudit({ secrets, unaudited }: Method, input: Record<string, unknown>): unknown {
  return withoutSecrets(without(without(input, secrets), unaudited));
}

const fingerprintOf = (target: Described): string => hash('sha256', JSON.stringify(target));

function standingQuestion(store: Store, who: Principal, peer: string): Card['always'][number] {
  const pattern = store.peers.resolve(peer).id;
  const overrides = decideQuestion(store, who, pattern).rules.filter((rule) => !rule.includes(':'));
  return { effect: 'allow', kind: 'question', pattern, subject: subjectOf(store, who), overrides };
}

export function callCard(
  core: CallCardNeeds,
  asker: Principal,
  name: string,
  method: Method,
  given: Record<string, unknown>,
): CardDraft {
  // It would choose what is shared, and can drop the labels for good.
  if (name === 'config.set' && given['key'] === 'vault')
    throw new NuncioError(
      'owner-only',
      'Only the owner can change the vault.',
      'Ask the owner to run "nuncio config set vault FOLDER".',
    );
  const input = without(given, method.secrets);
  // A key that was pasted into free text would not be sent, so it is not kept either.
  for (const field of FREE_TEXT) if (field in input) input[field] = withoutSecrets(input[field]);
  const target = core.describe(method.target!, input);
  const who = isAgent(asker) ? 'An agent' : `Your device ${nameOf(core.store, asker.id)}`;
  return {
    kind: 'call',
    asker: asker.id,
    summary: callTitle(who, method, inputForAudit(method, input) as typeof input),
    call: { method: name, input },
    reason: [
      'Only you may do this.',
      ...purposeOf(method).more.filter((each) => !each.includes('command line')),
    ].join(' '),
    shows: target.shown ? [{ title: 'Now', text: target.shown }] : [],
    always:
      name === 'ask' || name === 'list' ? [standingQuestion(core.store, asker, input['peer'] as string)] : [],
    needs: method.secrets ?? [],
    ...(method.needsPassphrase && { needsPassphrase: true }),
    fingerprint: fingerprintOf(target),
  };
}

/** The fingerprint that the card would have if it were raised now; nothing, if its target is gone. */
export function callFingerprint(core: CallCardNeeds, { call }: Pick<Card, 'call'>): string | undefined {
  try {
    return fingerprintOf(core.describe(findMethod(call.method)!.target!, call.input));
  } catch (error) {
    if (error instanceof NuncioError) return undefined;
    throw error;
  }
}

async function withPassphrase(
  core: SessionNeeds,
  { ownerKey }: Input<'approve'>,
  caller: Caller,
): Promise<Caller> {
  if (caller.ownerKey) return caller;
  if (!ownerKey) throw invalidInput('This card needs the passphrase.');
  await proveOwner(core, ownerKey);
  return { ...caller, ownerKey };
}

/** Catching up gives up on a node that is busy, and an edit must count as a change all the same. */
async function noticeEdits({ store, documents }: CallCardNeeds, path: string): Promise<void> {
  let isCurrent = true;
  await inSlices(store.documents.within(path), (document) => {
    isCurrent &&= document.state === 'gone' || documents.isUnchangedOnDisk(document);
  });
  if (!isCurrent) await documents.refresh();
}

export const callCards = (core: CallCardNeeds & SessionNeeds): CardKind => ({
  fingerprint: (card) => callFingerprint(core, card),
  async prepare({ call, asker, needsPassphrase }, answer, given) {
    const method = findMethod(call.method)!;
    const input = { ...(call.input as object), ...answer.secrets };
    const caller = needsPassphrase ? await withPassphrase(core, answer, given) : given;
    // A file that has just been added or moved must count as a change.
    if (method.target === 'label' || method.target === 'new-rule') await core.documents.catchUp(WHOLE_VAULT);
    if (method.target === 'label') await noticeEdits(core, (call.input as Input<'unlabel'>).path);
    parse(method.input, input, 'invalid-input');
    // The card stays open for an answer from beside the node.
    if (caller.isRemote) requireWorksRemotely(call.method);
    return async () => {
      const result = await caller.dispatch({ ...caller, onBehalfOf: asker }, call.method, input);
      return {
        result,
        held: method.sharesResult ? { request: (result as { request: string }).request } : null,
      };
    };
  },
});
