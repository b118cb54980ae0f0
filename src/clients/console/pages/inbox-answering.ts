import { useState } from 'preact/hooks';
import type { CardView } from '../../../protocol/cards.ts';
import type { Arguments } from '../../../protocol/catalog/catalog.ts';
import { call } from '../lib/rpc.ts';
import { type Approved, hasYield } from './inbox-card.tsx';

type Failure = { message: string; hint?: string | undefined };

interface Answering {
  /** Cards that stay on the page though they may wait no longer: their answer is on its way, or has failed. */
  held: Map<string, { card: CardView; failure?: Failure }>;
  release: (id: string) => void;
  yields: Approved[];
  clearYields: () => void;
  approve: (card: CardView, more?: Partial<Arguments<'approve'>>) => Promise<void>;
  approveAll: (cards: CardView[]) => Promise<void>;
  denyAll: (cards: CardView[]) => Promise<void>;
}

export function useAnswering(): Answering {
  const [held, setHeld] = useState<Answering['held']>(new Map());
  const [yields, setYields] = useState<Approved[]>([]);
  const hold = (card: CardView, failure?: Failure): void =>
    setHeld((before) => new Map(before).set(card.id, { card, ...(failure && { failure }) }));
  const release = (id: string): void =>
    setHeld((before) => new Map([...before].filter(([each]) => each !== id)));
  const succeed = (approved: Approved): void => {
    release(approved.card.id);
    if (hasYield(approved)) setYields((before) => [...before, approved]);
  };
  return {
    held,
    release,
    yields,
    clearYields: () => setYields([]),

    async approve(card, more) {
      hold(card);
      try {
        succeed({ ...(await call('approve', { id: card.id, ...more })), typed: more?.answer });
      } catch (error) {
        const waiting = await call('inbox', {}).catch(() => undefined);
        if (waiting?.items.every(({ id }) => id !== card.id)) return hold(card, error as Failure);
        // It can be answered again, so the button or the form that failed says why.
        release(card.id);
        throw error;
      }
    },

    async approveAll(cards) {
      const ids = cards.map(({ id }) => id);
      for (const card of cards) hold(card);
      const { outcomes } = await call('inbox.approve', { ids }).catch((error: unknown) => {
        ids.forEach(release);
        throw error;
      });
      for (const { id, result, error } of outcomes) {
        const card = cards[ids.indexOf(id)]!;
        if (error) hold(card, error);
        else succeed({ card, result });
      }
    },

    async denyAll(cards) {
      for (const card of cards)
        await call('deny', { id: card.id }).then(
          () => release(card.id),
          (error: Failure) => hold(card, error),
        );
    },
  };
}
