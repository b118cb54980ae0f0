import { hash, randomBytes } from 'node:crypto';
import type { Database } from './database.ts';

type Purpose = 'pairing' | 'queues' | 'enrolment' | 'touch';

/** Short-lived random codes, kept only as hashes. The subject says what a code is bound to. */
export class Tickets {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  issue(purpose: Purpose, subject: string, expires: number): string {
    const code = randomBytes(24).toString('base64url');
    this.#database.run('delete from tickets where expires <= ?', Date.now());
    this.#database.put('tickets', { hash: hash('sha256', code), purpose, subject, expires });
    return code;
  }

  subjectOf(purpose: Purpose, code: string): string | undefined {
    return this.#database.get<{ subject: string }>(
      'select subject from tickets where hash = ? and purpose = ? and expires > ?',
      hash('sha256', code),
      purpose,
      Date.now(),
    )?.subject;
  }

  /** True once for each code, and only for its own subject. */
  spend(purpose: Purpose, code: string, subject: string): boolean {
    if (this.subjectOf(purpose, code) !== subject) return false;
    this.#database.run('delete from tickets where hash = ?', hash('sha256', code));
    return true;
  }

  dropAll(purpose: Purpose): void {
    this.#database.run('delete from tickets where purpose = ?', purpose);
  }
}
