import { noSuch } from '../protocol/errors.ts';
import {
  type TriggerDefinition,
  type TriggerState,
  TRIGGER_LIMITS,
  type DeliveryView,
} from '../protocol/triggers.ts';
import { Table } from './database.ts';
import { DeliveryBodies, type SignedRequest } from './delivery-bodies.ts';

export interface Trigger {
  name: string;
  state: TriggerState;
  definition: TriggerDefinition;
  author: string;
  /** The secret itself is never in the store. */
  secretSetAt: number | null;
  /** Until when the secret before this one is taken too. */
  overlapUntil: number | null;
}

type Row = Omit<Trigger, 'definition'> & { definition: string };
const fromRow = (row: Row): Trigger => ({
  ...row,
  definition: JSON.parse(row.definition) as TriggerDefinition,
});

export class Triggers extends Table {
  all(): Trigger[] {
    return this.database.all<Row>('select * from triggers order by name').map(fromRow);
  }

  get(name: string): Trigger | undefined {
    const row = this.database.get<Row>('select * from triggers where name = ?', name);
    return row && fromRow(row);
  }

  resolve(name: string): Trigger {
    const trigger = this.get(name);
    if (!trigger) throw noSuch(`trigger ${name}`, 'triggers list');
    return trigger;
  }

  save(trigger: Trigger): Trigger {
    this.database.put('triggers', { ...trigger, definition: JSON.stringify(trigger.definition) });
    return trigger;
  }

  remove(name: string): void {
    this.database.run('delete from triggers where name = ?', name);
  }
}

const COLUMNS = 'number, id, trigger, time, event, subject, outcome, reason, run';
/** Anyone can cause these, so they have a small log of their own and push nothing else out. */
const UNEARNED = "outcome in ('rejected', 'duplicate')";

/** The delivery log, and apart from it the memory of what has been accepted. */
export class Deliveries extends Table {
  readonly bodies = new DeliveryBodies(this.database);

  add(delivery: Omit<DeliveryView, 'number' | 'time' | 'run'>, request?: SignedRequest): number {
    const { id, trigger, event, subject, outcome, reason } = delivery;
    const sql = 'insert into deliveries values (null, ?, ?, ?, ?, ?, ?, ?, null, ?, 0)';
    const bytes = request?.body.length ?? 0;
    const { rowId } = this.database.run(sql, id, trigger, Date.now(), event, subject, outcome, reason, bytes);
    if (request) this.bodies.put(rowId, request);
    if (outcome === 'rejected' || outcome === 'duplicate')
      this.#trim(UNEARNED, TRIGGER_LIMITS.loggedRejections);
    return rowId;
  }

  settle(number: number, outcome: DeliveryView['outcome'], reason: string, run: string | null = null): void {
    const sql = 'update deliveries set outcome = ?, reason = ?, run = ? where number = ?';
    this.database.run(sql, outcome, reason, run, number);
  }

  markReplay(number: number): number {
    this.database.run('update deliveries set isReplay = 1 where number = ?', number);
    return number;
  }

  isReplay(number: number): boolean {
    return this.#where('number = ? and isReplay', number).length > 0;
  }

  /** By its number, or by the sender's id where it has a body. */
  find(numberOrId: string): DeliveryView | undefined {
    return this.#where(
      '(number = ?1 or id = ?1) order by number != ?1, bytes = 0, number desc limit 1',
      numberOrId,
    )[0];
  }

  latest(trigger: string | undefined, count: number): DeliveryView[] {
    return this.#where('(?1 is null or trigger = ?1) order by number desc limit ?2', trigger ?? null, count);
  }

  waiting(): DeliveryView[] {
    return this.#where("outcome = 'waiting' order by number limit ?", TRIGGER_LIMITS.waitingDeliveries);
  }

  /** Those whose run had not been given its prompt yet. */
  withUnstartedRun(): DeliveryView[] {
    return this.#where(
      "outcome = 'ran' and run in (select id from runs where state = 'starting' and not exists (select 1 from run_entries where run = runs.id))",
    );
  }

  /** The last change of that subject's labels that Gitea sent before this delivery, or before the one that it replays. */
  lastLabelling(trigger: string, subject: string, before: number): SignedRequest | undefined {
    const sql = `select number from deliveries join delivery_bodies using (number)
      where trigger = ?1 and subject = ?2 and not isReplay
      and number < coalesce((select min(number) from deliveries where trigger = ?1 and id = (select id from deliveries where number = ?3)), ?3)
      and (instr(body, cast('label_updated' as blob)) or instr(body, cast('label_cleared' as blob)))
      order by number desc limit 1`;
    const row = this.database.get<{ number: number }>(sql, trigger, subject, before);
    return row && this.bodies.get(row.number);
  }

  /** How many started work since then: for the trigger, and for one of its subjects. */
  started(trigger: string, subject: string | null, since: number): { all: number; ofSubject: number } {
    const sql = `select count(*) as "all", count(*) filter (where subject = ?) as ofSubject
      from deliveries where outcome in ('ran', 'failed') and trigger = ? and time > ?`;
    return this.database.get(sql, subject, trigger, since)!;
  }

  remembers(trigger: string, keys: string[]): boolean {
    return keys.some((key) =>
      this.database.get('select 1 from delivery_keys where trigger = ? and key = ?', trigger, key),
    );
  }

  remember(trigger: string, keys: string[]): void {
    for (const key of keys) this.database.put('delivery_keys', { trigger, key, time: Date.now() });
  }

  /** Keys go by age alone, however many there are. */
  prune(now: number): void {
    const database = this.database;
    database.run('delete from delivery_keys where time < ?', now - TRIGGER_LIMITS.rememberedMs);
    database.run(
      "delete from deliveries where time < ? and outcome != 'waiting'",
      now - TRIGGER_LIMITS.loggedMs,
    );
    // Those that started work stay, since the caps count them.
    this.#trim(
      `not ${UNEARNED} and outcome not in ('waiting', 'ran', 'failed')`,
      TRIGGER_LIMITS.loggedDeliveries,
    );
    this.bodies.prune();
  }

  #trim(condition: string, keep: number): void {
    this.database.run(
      `delete from deliveries where number in (select number from deliveries where ${condition} order by number desc limit -1 offset ?)`,
      keep,
    );
  }

  #where(condition: string, ...values: (string | number | null)[]): DeliveryView[] {
    return this.database.all(`select ${COLUMNS} from deliveries where ${condition}`, ...values);
  }
}
