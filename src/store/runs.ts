import type { Database } from './database.ts';

/** A coding agent that the node started. It asks as `agent:ID`. */
export interface Run {
  id: string;
  agent: string;
  workspace: string;
  author: string;
  /** Set where a trigger started it, or started the run that did. Such a run is supervised. */
  triggerName: string | null;
  parent: string | null;
  state: string;
  created: number;
  details: Record<string, unknown>;
}

type Row = Omit<Run, 'details'> & { details: string };

export class Runs {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  get(id: string): Run | undefined {
    const row = this.#database.get<Row>('select * from runs where id = ?', id);
    return row && { ...row, details: JSON.parse(row.details) as Run['details'] };
  }

  /** The run that an asker's id stands for, if it is one. */
  of(asker: string): Run | undefined {
    return asker.startsWith('agent:') ? this.get(asker.slice('agent:'.length)) : undefined;
  }

  save(run: Run): void {
    this.#database.put('runs', { ...run, details: JSON.stringify(run.details) });
  }
}
