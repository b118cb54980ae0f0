import { take, type Bucket } from '../policy/token-bucket.ts';
import type { ErrorCode } from '../protocol/errors.ts';
import { HOUR } from '../protocol/time.ts';
import type { Audit, AuditEntry } from '../store/audit.ts';

export const STRANGER_RECORDS_PER_HOUR = 120;

/** Strangers share one budget of audit rows. What is past it, like what the Diplomat dropped, is recorded as counts. */
export class Floods {
  readonly #audit: Audit;
  readonly #counts = new Map<string, { peer: string | null; error: ErrorCode; count: number }>();
  #bucket: Bucket | undefined;

  constructor(audit: Audit) {
    this.#audit = audit;
  }

  /** Whether a stranger's record gets a row. If not, it is counted. */
  admits(entry: AuditEntry): boolean {
    const bucket = take(this.#bucket, STRANGER_RECORDS_PER_HOUR, HOUR, Date.now());
    if (bucket) this.#bucket = bucket;
    else this.count(null, entry.error ?? 'denied', 1);
    return bucket !== undefined;
  }

  count(peer: string | null, error: ErrorCode, count: number): void {
    const key = `${peer} ${error}`;
    this.#counts.set(key, { peer, error, count: count + (this.#counts.get(key)?.count ?? 0) });
  }

  flush(): void {
    for (const [key, counted] of this.#counts) {
      this.#audit.append({
        kind: 'flood',
        actor: counted.peer ? 'peer' : 'stranger',
        intent: 'unread',
        decision: 'deny',
        ...counted,
      });
      this.#counts.delete(key);
    }
  }
}
