import type { CardKind } from '../../gate/call.ts';
import { disclosure, type DisclosureNeeds } from '../../gate/disclosure.ts';
import type { HeldReply } from '../../gate/request-card.ts';
import type { Serving } from '../../gate/served.ts';
import { nameOf, viewForOthers } from '../../gate/standing.ts';
import { redact, withoutSecrets } from '../../policy/redaction.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';

/** The card is bound to nothing that could change. */
const FINGERPRINT = 'typed';

/** A question for the owner in person. Nothing is searched: the only reply is what the owner types. */
export const passQuestion =
  (core: DisclosureNeeds): Serving<'owner.ask'> =>
  (attempt, received) => {
    const { store } = core;
    const { id } = attempt.who;
    const question = withoutSecrets(received.message.body.question);
    return disclosure(core, attempt, received, {
      wish: `asks you: ${question}`,
      retrieve: () => undefined,
      answer: () => undefined,
      cardBeforehand() {
        const waiting = store.cards
          .openFor(id)
          .filter(({ kind, state }) => kind === 'question' && state === 'pending');
        const others = waiting.filter(({ shows }) => shows[0]!.text !== question);
        if (others.length >= LIMITS.passedQuestionsPerAsker) throw new NuncioError('too-many-cards');
        return {
          kind: 'question',
          asker: id,
          summary: `${nameOf(store, id)} asks you: ${question}`,
          call: { method: 'owner.ask', input: { question } },
          reason: 'What you type goes back to them, redacted like any answer.',
          shows: [{ title: 'Question', text: question }],
          fingerprint: FINGERPRINT,
          held: { operation: 'owner.ask', draft: null } satisfies HeldReply,
        };
      },
    });
  };

export const questionCards = ({ store }: DisclosureNeeds): CardKind => ({
  collectWithinMs: LIMITS.cardLifetimeMs,
  fingerprint: () => FINGERPRINT,
  withAnswer({ shows }, typed) {
    // The exit gate redacts again, but a card keeps no secret either, and shows what will leave.
    const text = redact(typed, viewForOthers(store));
    const held: HeldReply = {
      operation: 'owner.ask',
      draft: { type: 'typed', uses: [], text, fingerprint: FINGERPRINT },
    };
    return { held, shows: [...shows, { title: 'Answer', text }] };
  },
});
