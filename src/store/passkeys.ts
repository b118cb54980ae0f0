import type { Database } from './database.ts';

export interface Passkey {
  id: string;
  /** The authenticator's own id for it. */
  credential: string;
  host: string;
  name: string;
  publicKey: Uint8Array<ArrayBuffer>;
  counter: number;
  /** The browser session that enrolled it. */
  session: string;
  created: number;
}

export class Passkeys {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  all(): Passkey[] {
    return this.#database.all('select * from passkeys order by created');
  }

  forOrigin(origin: string): Passkey[] {
    return this.all().filter(({ host }) => host === new URL(origin).hostname);
  }

  add(passkey: Passkey): void {
    this.#database.put('passkeys', { ...passkey });
  }

  /** False if it has been removed meanwhile. */
  noteUse(id: string, counter: number): boolean {
    return this.#database.run('update passkeys set counter = ? where id = ?', counter, id).changes > 0;
  }

  remove(id: string): boolean {
    return this.#database.run('delete from passkeys where id = ?', id).changes > 0;
  }
}
