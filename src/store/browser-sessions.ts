import type { Database } from './database.ts';

export interface BrowserSession {
  id: string;
  tokenHash: string;
  origin: string;
  name: string;
  openedWith: 'passphrase' | 'pairing';
  /** The passphrase's salt at the time. A new passphrase has a new one, which ends the session. */
  salt: string;
  created: number;
  expires: number;
}

export class BrowserSessions {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  live(salt: string): BrowserSession[] {
    return this.#database.all(
      'select * from browser_sessions where salt = ? and expires > ? order by created',
      salt,
      Date.now(),
    );
  }

  add(session: BrowserSession): void {
    this.#database.run(
      'delete from browser_sessions where salt != ? or expires <= ?',
      session.salt,
      Date.now(),
    );
    this.#database.put('browser_sessions', { ...session });
  }

  remove(id: string): void {
    this.#database.run('delete from browser_sessions where id = ?', id);
  }
}
