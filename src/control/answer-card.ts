import { closedCardError } from '../actors/approvals.ts';
import { keepingAssertions } from '../actors/assertions.ts';
import type { Core } from '../actors/core.ts';
import { acceptKnock, knockFingerprint } from '../actors/knock-card.ts';
import { catchUp } from '../actors/reach.ts';
import { grantAllowances, requestFingerprint } from '../actors/request-card.ts';
import { toolCallFingerprint } from '../harness/tool-call-card.ts';
import { findMethod, type Input } from '../protocol/catalog/catalog.ts';
import { millisecondsIn } from '../protocol/catalog/method.ts';
import { asNuncioError, NuncioError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import { parse } from '../protocol/parse.ts';
import type { Rule } from '../protocol/rules.ts';
import { HOUR } from '../protocol/time.ts';
import type { Card } from '../store/cards.ts';
import { callFingerprint } from './call-card.ts';
import type { Caller } from './call.ts';
import { requireWorksRemotely } from './remote-methods.ts';
import { proveOwner } from './session.ts';

/** How each kind of card finds the present fingerprint of its target. */
const FINGERPRINTS: Record<Card['kind'], (core: Core, card: Card) => string | undefined> = {
  request: requestFingerprint,
  call: callFingerprint,
  'tool-call': toolCallFingerprint,
  knock: knockFingerprint,
  notice: (_core, card) => card.fingerprint,
};

/** These run when their asker comes back for them. The other kinds run as they are approved. */
const COLLECT_WITHIN_MS: Partial<Record<Card['kind'], number>> = {
  request: LIMITS.cardLifetimeMs,
  'tool-call': HOUR,
};

export function pendingCard({ approvals }: Core, id: string): Card {
  const card = approvals.get(id);
  if (!card) throw new NuncioError('not-found', `There is no card ${id}.`, '"nuncio inbox" lists them.');
  if (card.state !== 'pending') throw closedCardError(card);
  return card;
}

export const decidedBy = (caller: Caller): Partial<Card> => ({ decidedBy: caller.id, decidedAt: Date.now() });

function isAboutVaultPaths({ kind, call }: Card): boolean {
  const target = kind === 'call' && findMethod(call.method)?.target;
  return target === 'label' || target === 'new-rule';
}

/** A mistake in the answer must not spend the card. */
function checkAnswer(card: Card, answer: Input<'approve'>): void {
  const wrong = (message: string): NuncioError => new NuncioError('invalid-input', message);
  if (answer.always && answer.for) throw wrong('Choose "always" or "for", not both.');
  if ((answer.always || answer.for) && card.always.length === 0)
    throw wrong('This card can only be approved once.');
  if (answer.allowance && !card.offersAllowance) throw wrong('This card is not about the disclosure budget.');
  const given = Object.keys(answer.secrets ?? {});
  if (given.length !== card.needs.length || !card.needs.every((name) => given.includes(name))) {
    throw wrong(
      `This card needs ${card.needs.length > 0 ? `its secret: ${card.needs.join(', ')}` : 'no secret'}.`,
    );
  }
  if (card.kind === 'call')
    parse(
      findMethod(card.call.method)!.input,
      { ...(card.call.input as object), ...answer.secrets },
      'invalid-input',
    );
}

/** A missing or wrong passphrase must not spend the card either. */
async function withPassphrase(core: Core, { ownerKey }: Input<'approve'>, caller: Caller): Promise<Caller> {
  if (caller.ownerKey) return caller;
  if (!ownerKey) throw new NuncioError('invalid-input', 'This card needs the passphrase.');
  await proveOwner(core, ownerKey);
  return { ...caller, ownerKey };
}

/** The card is `running` on disk before this is called, so a crash in here never leads to a second run. */
async function runApprovedCall(
  { approvals }: Core,
  card: Card,
  answer: Input<'approve'>,
  caller: Caller,
): Promise<{ card: Card; result: unknown }> {
  const { method, input } = card.call;
  let result: unknown;
  try {
    result = await caller.dispatch({ ...caller, onBehalfOf: card.asker }, method, {
      ...(input as object),
      ...answer.secrets,
    });
  } catch (error) {
    approvals.send(card.id, { type: 'FAIL' }, { note: `It failed with ${asNuncioError(error).code}.` });
    throw error;
  }
  const held = findMethod(method)!.sharesResult ? { request: (result as { request: string }).request } : null;
  return { card: approvals.send(card.id, { type: 'FINISH' }, { held }), result };
}

export async function approveCard(
  core: Core,
  answer: Input<'approve'>,
  caller: Caller,
): Promise<{ card: Card; rules: Rule[]; result?: unknown }> {
  const { store, approvals } = core;
  // The caller's transaction must be over, so that each step below is a commit of its own.
  await Promise.resolve();
  if (pendingCard(core, answer.id).needsPassphrase) caller = await withPassphrase(core, answer, caller);
  // A file that has just been added or moved must count as a change.
  if (isAboutVaultPaths(pendingCard(core, answer.id))) await catchUp(core);
  const shown = pendingCard(core, answer.id);
  checkAnswer(shown, answer);
  // The card stays open for an answer from beside the node.
  if (caller.isRemote && shown.kind === 'call') requireWorksRemotely(shown.call.method);
  const isTargetUnchanged = FINGERPRINTS[shown.kind](core, shown) === shown.fingerprint;
  if (!isTargetUnchanged)
    throw closedCardError(
      approvals.send(shown.id, { type: 'APPROVE', isTargetUnchanged }, decidedBy(caller)),
    );

  const { card, rules } = keepingAssertions(store, () => {
    const collectWithin = COLLECT_WITHIN_MS[shown.kind];
    const deadline = collectWithin ? Date.now() + collectWithin : shown.deadline;
    let approved = approvals.send(
      shown.id,
      { type: 'APPROVE', isTargetUnchanged },
      { ...decidedBy(caller), deadline },
    );
    if (answer.allowance) grantAllowances(core, shown);
    const expires = answer.for ? Date.now() + millisecondsIn(answer.for) : null;
    const added =
      answer.always || answer.for
        ? shown.always.map((rule) => store.rules.add({ ...rule, expires }, caller.id))
        : [];
    if (!collectWithin) approved = approvals.send(shown.id, { type: 'START' });
    if (shown.kind === 'knock') acceptKnock(core, shown);
    if (shown.kind === 'notice' || shown.kind === 'knock')
      approved = approvals.send(shown.id, { type: 'FINISH' });
    return { card: approved, rules: added };
  });
  return card.kind === 'call'
    ? { rules, ...(await runApprovedCall(core, card, answer, caller)) }
    : { card, rules };
}
