import type { JSX } from 'preact';
import type { CardView } from '../../../protocol/cards.ts';
import { LIMITS } from '../../../protocol/limits.ts';
import { useAction } from '../components/actions.tsx';
import { Button, Dialog } from '../components/layout.tsx';
import { count, Text } from '../components/text.tsx';
import { useKeys } from '../lib/keys.ts';
import { CardContent } from './inbox-card.tsx';

/** The cards as they were when the owner asked, whatever has come or gone since. */
export interface Review {
  verb: 'Approve' | 'Deny';
  cards: CardView[];
}

const needsOwnAnswer = ({ kind, needs, needsPassphrase }: CardView): boolean =>
  kind === 'question' ||
  kind === 'passkey' ||
  kind === 'notice' ||
  needs.length > 0 ||
  Boolean(needsPassphrase);

interface Props extends Review {
  onConfirm: (cards: CardView[]) => Promise<void>;
  onClose: () => void;
}

/** Exactly the cards that it shows are answered. Typed words hold no Ctrl+Enter, so none can confirm. */
export function ReviewDialog({ verb, cards: chosen, onConfirm, onClose }: Props): JSX.Element {
  const { isBusy, error, run } = useAction();
  const isApproval = verb === 'Approve';
  const cards = isApproval
    ? chosen.filter((card) => !needsOwnAnswer(card)).slice(0, LIMITS.cardsApprovedAtOnce)
    : chosen;
  const title = `${verb} ${count(cards.length, 'card')}`;
  const confirm = (): void => (cards.length > 0 ? run(() => onConfirm(cards).then(onClose)) : undefined);
  useKeys({ 'Ctrl+Enter': confirm });
  return (
    <Dialog title={title} error={error} onClose={onClose}>
      {cards.length < chosen.length && (
        <p class="callout warn">
          {count(chosen.length - cards.length, 'card')} left out. A notice, a question, a passkey and a call
          that needs a secret are each answered alone, and {LIMITS.cardsApprovedAtOnce} cards are the most at
          once.
        </p>
      )}
      {cards.map((card) =>
        isApproval ? (
          <article key={card.id} class="panel stack card">
            <CardContent card={card} />
          </article>
        ) : (
          <p key={card.id} class="quote">
            <Text>{card.summary}</Text>
          </p>
        ),
      )}
      {cards.length > 0 && (
        <div class="row">
          <Button class={isApproval ? 'primary' : 'danger'} aria-busy={isBusy} onClick={confirm}>
            {isApproval ? `${title}, once` : title}
          </Button>
          <small class="keys">
            or <kbd>Ctrl</kbd> <kbd>Enter</kbd>
          </small>
        </div>
      )}
    </Dialog>
  );
}
