import type { RequestEnding, RequestEvent } from '../machines/request.ts';
import type { Decision } from '../policy/bond-engine.ts';
import type { NuncioError } from '../protocol/errors.ts';
import type { AuditEntry } from '../store/audit.ts';
import type { Card } from '../store/cards.ts';
import type { CardDraft } from './cards.ts';
import type { Principal } from './principal.ts';

export interface Ruling extends Decision {
  /** The asker must not learn whether what it named exists. */
  isHidden?: boolean;
  /** The verdict while the node is paused. Without one, a pause changes nothing. */
  whilePaused?: 'deny' | 'approval-required' | undefined;
}

/** What is known of a request so far. A step may replace the decision, and name the card that answers it. */
export interface Attempt {
  readonly who: Principal;
  readonly isExplained: boolean;
  decision: Decision;
  card?: Card | undefined;
  error?: NuncioError;
}

/** An event for the machine, and its effects. The gate performs those in one commit, or not at all if it only explains. */
export type Step = RequestEvent & { raise?: CardDraft; write?: () => void };

/** One attempt at an operation: a function for each state of the request machine that it can come to. */
export interface Steps<Result> {
  /** Reads from the disk what the decision needs. */
  look?(): Promise<void>;
  /** Changes nothing. */
  decide(): Ruling;
  /** May wait, and returns what must then be decided inside the commit. */
  askOwner?(): Promise<() => Step> | (() => Step);
  /** One transaction, with the audit record inside. */
  act?(): void;
  /** For an act that waits, or that no rollback undoes: its record is on disk first. */
  actAfterRecord?(): Promise<void>;
  /** In place of an act, for a reply that must pass the exit gate. */
  reply?: { retrieve(): Promise<boolean>; draft(): Promise<boolean>; disclose(): Step };
  /** Writes that go with the record, however it ended. */
  close?(): void;
  result(ending: RequestEnding): Result;
  /** What the audit keeps beside who asked, what decided and the trace. Nothing, for what it does not keep. */
  entry(ending: RequestEnding): (Pick<AuditEntry, 'kind' | 'intent'> & Partial<AuditEntry>) | undefined;
}

/** Something that can be asked of the node. It has no way to pause, to audit or to skip the decision. */
export type Operation<Input, Result> = (attempt: Attempt, input: Input) => Steps<Result>;

export interface Outcome<Result> extends Omit<Attempt, 'who' | 'isExplained'> {
  result: Result;
  ending: RequestEnding;
  /** As inspection saw them. */
  states: string[];
  /** Where a pause decided: what would have without it. */
  ifResumed?: Decision | undefined;
}
