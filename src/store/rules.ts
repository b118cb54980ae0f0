import { NuncioError } from '../protocol/errors.ts';
import type { Rule } from '../protocol/rules.ts';
import { newId } from '../system/random-id.ts';
import { containsPath } from '../system/real-path.ts';
import { Table } from './database.ts';

/** "This peer never reads that path." */
export interface Assertion {
  id: string;
  peer: string;
  path: string;
}

export const ASSERTION_PREFIX = 'assertion:';

/** Some changes cannot be refused, such as a file being moved, so an assertion also stands as a deny. */
function asDenyRule({ id, peer, path }: Assertion): Rule {
  return {
    id: ASSERTION_PREFIX + id,
    effect: 'deny',
    kind: 'read',
    pattern: path,
    subject: peer,
    expires: null,
    overrides: [],
  };
}

export type StoredRule = Rule & { author: string; created: number; hits: number };

/** Only a rule that is in force decides anything. The others are allows from a store of format 1. */
type Standing = 'in-force' | 'unexamined' | 'unconfirmed';

type Row = Omit<StoredRule, 'overrides' | 'workspace' | 'reach'> & {
  overrides: string;
  workspace: string | null;
  reach: Rule['reach'] | null;
  standing: Standing;
};

const ruleIn = ({ overrides, workspace, reach, standing: _standing, ...row }: Row): StoredRule => ({
  ...row,
  overrides: JSON.parse(overrides) as string[],
  ...(workspace !== null && { workspace }),
  ...(reach && { reach }),
});

export class Rules extends Table {
  readonly #read = new Map<string, StoredRule>();
  readonly #stored = this.database.cached((): StoredRule[] => {
    const sql = "select json_group_array(id order by rowid) as ids from rules where standing = 'in-force'";
    return (JSON.parse(this.database.get<{ ids: string }>(sql)!.ids) as string[]).map((id) => {
      if (!this.#read.has(id))
        this.#read.set(id, ruleIn(this.database.get<Row>('select * from rules where id = ?', id)!));
      return this.#read.get(id)!;
    });
  });
  readonly #rules = this.database.cached((): readonly Rule[] => [
    ...this.stored(),
    ...this.assertions().map(asDenyRule),
  ]);

  /** Each is the same object until it is saved again, so its hits may be behind. */
  stored(): readonly StoredRule[] {
    return this.#stored.get();
  }

  /** The same array until a rule changes. */
  current(): readonly Rule[] {
    return this.#rules.get();
  }

  suppose(rules: readonly Rule[]): void {
    this.#rules.suppose(rules);
  }

  withHits(standing: Standing = 'in-force'): StoredRule[] {
    const rows = this.database.all<Row>('select * from rules where standing = ? order by rowid', standing);
    return rows.map(ruleIn);
  }

  add(draft: Omit<Rule, 'id'>, author: string): StoredRule {
    return this.save({ ...draft, id: newId(4), author, created: Date.now(), hits: 0 });
  }

  save(rule: StoredRule, standing: Standing = 'in-force'): StoredRule {
    const { overrides, workspace = null, reach = null } = rule;
    this.database.put('rules', {
      ...rule,
      overrides: JSON.stringify(overrides),
      workspace,
      reach,
      standing,
    });
    this.#forget(rule.id);
    this.database.ifRolledBack(() => this.#forget(rule.id));
    return rule;
  }

  remove(id: string): void {
    this.#delete('rules', id);
  }

  assertions(): Assertion[] {
    return this.database.all('select * from assertions order by rowid');
  }

  assert(peer: string, path: string): Assertion {
    const assertion = { id: newId(4), peer, path };
    this.database.put('assertions', assertion);
    this.#rules.clear();
    return assertion;
  }

  retract(id: string): void {
    this.#delete('assertions', id);
  }

  prune(before: number): void {
    for (const { id } of this.database.all<Row>('select id from rules where expires < ?', before))
      this.remove(id);
  }

  countHits(ids: readonly string[]): void {
    for (const id of ids)
      if (!id.includes(':')) this.database.run('update rules set hits = hits + 1 where id = ?', id);
  }

  #delete(table: 'rules' | 'assertions', id: string): void {
    const { changes } = this.database.run(`delete from ${table} where id = ?`, id);
    if (changes === 0) throw new NuncioError('not-found', `None of the ${table} has the id ${id}.`);
    this.#forget(id);
  }

  #forget(id: string): void {
    this.#read.delete(id);
    this.#stored.clear();
    this.#rules.clear();
  }
}

/** The folders in which agents may read and edit, by their real paths. */
export class Workspaces extends Table {
  all(): string[] {
    return this.database
      .all<{ path: string }>('select path from workspaces order by path')
      .map((row) => row.path);
  }

  /** The outermost one that holds the path. */
  holding(path: string): string | undefined {
    return this.all().find((workspace) => containsPath(workspace, path));
  }

  add(path: string): void {
    this.database.run('insert or ignore into workspaces values (?, ?)', path, Date.now());
  }

  remove(path: string): boolean {
    return this.database.run('delete from workspaces where path = ?', path).changes > 0;
  }
}
