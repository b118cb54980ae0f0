import { containsPath } from '../system/contains-path.ts';
import type { Database } from './database.ts';

/** The folders in which agents may read and edit, by their real paths. */
export class Workspaces {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  all(): string[] {
    return this.#database
      .all<{ path: string }>('select path from workspaces order by path')
      .map((row) => row.path);
  }

  /** The outermost one that holds the path. */
  holding(path: string): string | undefined {
    return this.all().find((workspace) => containsPath(workspace, path));
  }

  add(path: string): void {
    this.#database.run('insert or ignore into workspaces values (?, ?)', path, Date.now());
  }

  remove(path: string): boolean {
    return this.#database.run('delete from workspaces where path = ?', path).changes > 0;
  }
}
