import { useEffect, useRef, useState } from 'preact/hooks';
import type { CardView } from '../../../protocol/cards.ts';
import { whoAsks } from './inbox-card.tsx';

export interface Group {
  /** None for the cards that came later, and wait at the end. */
  asker: string | undefined;
  cards: CardView[];
}

/** A peer may be named as any other asker is. */
const groupOf = (card: CardView): string => (card.kind === 'knock' ? 'knock' : card.asker);

export const titleOf = ({ asker, cards }: Group): string => (asker ? whoAsks(cards[0]!) : 'Just arrived');

/** Grouped by who asks. A card that arrives joins its group only where that moves no other card. */
export function useGroups(cards: CardView[]): { groups: Group[]; regroup: () => void } {
  const kept = useRef<Group[]>([]);
  const [, redraw] = useState({});
  const unplaced = new Map(cards.map((card) => [card.id, card]));
  const groups = kept.current
    .map((group) => ({ ...group, cards: group.cards.flatMap(({ id }) => unplaced.get(id) ?? []) }))
    .filter((group) => group.cards.length > 0);
  for (const { id } of groups.flatMap((group) => group.cards)) unplaced.delete(id);
  for (const [asker, arrived] of Map.groupBy(unplaced.values(), groupOf)) {
    const last = groups.at(-1);
    if (last && (last.asker ?? asker) === asker) last.cards.push(...arrived);
    else
      groups.push({
        asker: groups.some((group) => group.asker === asker) ? undefined : asker,
        cards: arrived,
      });
  }
  kept.current = groups;
  return {
    groups,
    regroup() {
      kept.current = [];
      redraw({});
    },
  };
}

const STEADY_MS = 700;

/** True for a moment after the list has changed anywhere but at its end, when a press may be meant for what was there. */
export function useIsShifting(places: string[]): boolean {
  const seen = useRef({ places, shifts: 0 });
  const [settled, setSettled] = useState(0);
  if (seen.current.places.some((place, index) => places[index] !== place)) seen.current.shifts += 1;
  seen.current.places = places;
  const { shifts } = seen.current;
  useEffect(() => {
    const timer = setTimeout(() => setSettled(shifts), STEADY_MS);
    return () => clearTimeout(timer);
  }, [shifts]);
  return settled !== shifts;
}
