import { hash, randomBytes } from 'node:crypto';
import { Table } from './database.ts';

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

export class BrowserSessions extends Table {
  live(salt: string): BrowserSession[] {
    const sql = 'select * from browser_sessions where salt = ? and expires > ? order by created';
    return this.database.all(sql, salt, Date.now());
  }

  add(session: BrowserSession): void {
    const sql = 'delete from browser_sessions where salt != ? or expires <= ?';
    this.database.run(sql, session.salt, Date.now());
    this.database.put('browser_sessions', { ...session });
  }

  remove(id: string): void {
    this.database.run('delete from browser_sessions where id = ?', id);
  }
}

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

export class Passkeys extends Table {
  all(): Passkey[] {
    return this.database.all('select * from passkeys order by created');
  }

  forOrigin(origin: string): Passkey[] {
    return this.all().filter(({ host }) => host === new URL(origin).hostname);
  }

  add(passkey: Passkey): void {
    this.database.put('passkeys', { ...passkey });
  }

  /** False if it has been removed meanwhile. */
  noteUse(id: string, counter: number): boolean {
    return this.database.run('update passkeys set counter = ? where id = ?', counter, id).changes > 0;
  }

  remove(id: string): boolean {
    return this.database.run('delete from passkeys where id = ?', id).changes > 0;
  }
}

type Purpose = 'pairing' | 'queues' | 'enrolment' | 'touch';

/** Short-lived random codes, kept only as hashes. The subject says what a code is bound to. */
export class Tickets extends Table {
  issue(purpose: Purpose, subject: string, expires: number): string {
    const code = randomBytes(24).toString('base64url');
    this.database.run('delete from tickets where expires <= ?', Date.now());
    this.database.put('tickets', { hash: hash('sha256', code), purpose, subject, expires });
    return code;
  }

  subjectOf(purpose: Purpose, code: string): string | undefined {
    const sql = 'select subject from tickets where hash = ? and purpose = ? and expires > ?';
    return this.database.get<{ subject: string }>(sql, hash('sha256', code), purpose, Date.now())?.subject;
  }

  /** True once for each code, and only for its own subject. */
  spend(purpose: Purpose, code: string, subject: string): boolean {
    if (this.subjectOf(purpose, code) !== subject) return false;
    this.database.run('delete from tickets where hash = ?', hash('sha256', code));
    return true;
  }

  dropAll(purpose: Purpose): void {
    this.database.run('delete from tickets where purpose = ?', purpose);
  }
}
