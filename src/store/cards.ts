import type { CardState, CardView } from '../protocol/cards.ts';
import { Table } from './database.ts';

export interface Card<Held = unknown> extends CardView {
  /** Of the target as the card showed it. */
  fingerprint: string;
  /** Cards with the same key are the same question, asked again. */
  mergeKey: string;
  /** What the card's kind needs in order to carry it out. */
  held: Held;
}

export class Cards extends Table {
  get(id: string): Card | undefined {
    return this.#where('id = ?', id)[0];
  }

  inState(state: CardState): Card[] {
    return this.#where('state = ? order by rowid', state);
  }

  pendingOfKind(kind: Card['kind']): Card[] {
    return this.#where("state = 'pending' and kind = ?", kind);
  }

  /** Pending, or approved and not collected yet. */
  openFor(asker: string): Card[] {
    return this.#where("state in ('pending', 'approved') and asker = ? order by rowid", asker);
  }

  /** The same cards, without reading what they show and hold, which can be megabytes each. */
  openHeadsFor(asker: string): Pick<Card, 'id' | 'kind' | 'state' | 'mergeKey' | 'deadline'>[] {
    const sql = `select id, kind, state, mergeKey, deadline from cards
      where state in ('pending', 'approved') and asker = ? order by rowid`;
    return this.database.all(sql, asker);
  }

  countPending(): number {
    return this.database.get<{ count: number }>(
      "select count(*) as count from cards where state = 'pending'",
    )!.count;
  }

  overdue(now: number): Card[] {
    return this.#where("state in ('pending', 'approved') and deadline <= ?", now);
  }

  latest(count: number): Card[] {
    return this.#where('true order by rowid desc limit ?', count);
  }

  save(card: Card): void {
    const { id, kind, asker, state, mergeKey, deadline } = card;
    this.database.put('cards', { id, kind, asker, state, mergeKey, deadline, card: JSON.stringify(card) });
  }

  prune(before: number): void {
    this.database.run(
      "delete from cards where deadline < ? and state not in ('pending', 'approved', 'running')",
      before,
    );
  }

  #where(condition: string, value: string | number): Card[] {
    const rows = this.database.all<{ card: string }>(`select card from cards where ${condition}`, value);
    return rows.map((row) => JSON.parse(row.card) as Card);
  }
}
