import { NuncioError } from '../protocol/errors.ts';
import type { TriggerDefinition, TriggerState } from '../protocol/triggers.ts';
import type { Database } from './database.ts';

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

export class Triggers {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  all(): Trigger[] {
    return this.#database.all<Row>('select * from triggers order by name').map(fromRow);
  }

  get(name: string): Trigger | undefined {
    const row = this.#database.get<Row>('select * from triggers where name = ?', name);
    return row && fromRow(row);
  }

  resolve(name: string): Trigger {
    const trigger = this.get(name);
    if (!trigger)
      throw new NuncioError(
        'not-found',
        `There is no trigger ${name}.`,
        '"nuncio triggers list" lists them.',
      );
    return trigger;
  }

  save(trigger: Trigger): Trigger {
    this.#database.put('triggers', { ...trigger, definition: JSON.stringify(trigger.definition) });
    return trigger;
  }

  remove(name: string): void {
    this.#database.run('delete from triggers where name = ?', name);
  }
}
