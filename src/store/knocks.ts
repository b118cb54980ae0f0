import type { Level } from '../protocol/terms.ts';
import type { Database } from './database.ts';

/** A bond that this node's owner has asked for. Without one, no reply makes a bond. */
export interface SentKnock {
  id: string;
  peer: string;
  transport: string;
  address: string;
  level: Level;
  state: 'pending' | 'bonded' | 'denied' | 'expired';
  created: number;
  until: number;
}

export class Knocks {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  get(id: string): SentKnock | undefined {
    return this.#database.get<SentKnock>('select * from knocks where id = ?', id);
  }

  at(peer: string): SentKnock | undefined {
    return this.#database.get<SentKnock>('select * from knocks where peer = ?', peer);
  }

  pending(): SentKnock[] {
    return this.#database.all<SentKnock>("select * from knocks where state = 'pending'");
  }

  save(knock: SentKnock): void {
    this.#database.put('knocks', { ...knock });
  }

  prune(before: number): void {
    this.#database.run('delete from knocks where until < ?', before);
  }
}
