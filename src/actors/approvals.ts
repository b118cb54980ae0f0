import { keepingAssertions } from '../gate/assertions.ts';
import type { Caller, CardKind, CardKinds } from '../gate/call.ts';
import { closedCardError } from '../gate/cards.ts';
import type { Parts } from '../gate/parts.ts';
import type { Input } from '../protocol/catalog/catalog.ts';
import { millisecondsIn } from '../protocol/catalog/method.ts';
import { asNuncioError, invalidInput, noSuch } from '../protocol/errors.ts';
import type { Rule } from '../protocol/rules.ts';
import type { Card } from '../store/cards.ts';

export type AnswerNeeds = Pick<Parts, 'store' | 'approvals'> & { cardKinds: CardKinds };

function pendingCard({ approvals }: AnswerNeeds, id: string): Card {
  const card = approvals.get(id);
  if (!card) throw noSuch(`card ${id}`, 'inbox');
  if (card.state !== 'pending') throw closedCardError(card);
  return card;
}

const decidedBy = (caller: Caller): Partial<Card> => ({ decidedBy: caller.id, decidedAt: Date.now() });

/** A mistake in the answer must not spend the card. */
function checkAnswer(card: Card, kind: CardKind, answer: Input<'approve'>): void {
  if (answer.always && answer.for) throw invalidInput('Choose "always" or "for", not both.');
  if ((answer.always || answer.for) && card.always.length === 0)
    throw invalidInput('This card can only be approved once.');
  if (answer.allowance && !card.offersAllowance)
    throw invalidInput('This card is not about the disclosure budget.');
  if (Boolean(answer.answer) !== Boolean(kind.withAnswer))
    throw invalidInput(
      answer.answer
        ? 'This card takes no typed answer.'
        : 'Type your answer to this question, with --answer.',
    );
  const given = Object.keys(answer.secrets ?? {});
  if (given.length !== card.needs.length || !card.needs.every((name) => given.includes(name)))
    throw invalidInput(
      `This card needs ${card.needs.length > 0 ? `its secret: ${card.needs.join(', ')}` : 'no secret'}.`,
    );
}

export async function approveCard(
  core: AnswerNeeds,
  answer: Input<'approve'>,
  caller: Caller,
): Promise<{ card: Card; rules: Rule[]; result?: unknown }> {
  const { store, approvals, cardKinds } = core;
  const { id } = answer;
  const first = pendingCard(core, id);
  const kind = cardKinds[first.kind];
  checkAnswer(first, kind, answer);
  const run = await kind.prepare?.(first, answer, caller);
  const shown = pendingCard(core, id);
  const approval = {
    type: 'APPROVE',
    isTargetUnchanged: kind.fingerprint(shown) === shown.fingerprint,
  } as const;
  if (!approval.isTargetUnchanged) throw closedCardError(approvals.send(id, approval, decidedBy(caller)));

  let rules: Rule[] = [];
  const grant = (): void => {
    kind.onApproved?.(shown, answer);
    const expires = answer.for ? Date.now() + millisecondsIn(answer.for) : null;
    if (answer.always || answer.for)
      rules = shown.always.map((rule) => store.rules.add({ ...rule, expires }, caller.id));
  };
  const card = keepingAssertions(store, () => {
    const deadline = kind.collectWithinMs ? Date.now() + kind.collectWithinMs : shown.deadline;
    const approved = approvals.send(
      id,
      approval,
      { ...decidedBy(caller), deadline, ...kind.withAnswer?.(shown, answer.answer!) },
      { 'grant what it showed': grant },
    );
    if (kind.collectWithinMs) return approved;
    return run ? approvals.send(id, { type: 'START' }) : approvals.spend(id);
  });
  if (!run) return { card, rules };
  // The card is `running` on disk by now, so a crash in here never leads to a second run.
  const { held, result } = await run().catch((error: unknown) => {
    approvals.send(id, { type: 'FAIL' }, { note: `It failed with ${asNuncioError(error).code}.` });
    throw error;
  });
  return { card: approvals.send(id, { type: 'FINISH' }, { held }), rules, result };
}

export function denyCard(core: AnswerNeeds, id: string, note: string | undefined, caller: Caller): Card {
  const card = pendingCard(core, id);
  const effects = { 'refuse what it showed': () => core.cardKinds[card.kind].onDenied?.(card) };
  return core.approvals.send(id, { type: 'DENY' }, { ...decidedBy(caller), note }, effects);
}
