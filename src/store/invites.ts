import type { Level } from '../protocol/terms.ts';
import type { Database } from './database.ts';

export interface IssuedInvite {
  publicKey: string;
  level: Level;
  created: number;
  expires: number;
  usedBy: string | null;
}

export class Invites {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  get(publicKey: string): IssuedInvite | undefined {
    return this.#database.get('select * from invites where publicKey = ?', publicKey);
  }

  expireUnused(): void {
    this.#database.run('update invites set expires = min(expires, ?) where usedBy is null', Date.now());
  }

  save(invite: IssuedInvite): void {
    this.#database.put('invites', { ...invite });
  }
}
