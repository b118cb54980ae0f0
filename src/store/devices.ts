import { CHANGES_PER_MESSAGE, type Change } from '../protocol/wire.ts';
import { Table } from './database.ts';

const MOST_BARRED_NODES = 10_000;

/** What is owed to, and has come from, the owner's other devices. */
export class Devices extends Table {
  linked(): string[] {
    const sql = "select id from peers where state = 'bonded' and level = 'device'";
    return this.database.all<{ id: string }>(sql).map((row) => row.id);
  }

  /** Numbers follow the clock where they can, so that they still rise after a restore from a backup. */
  owe(device: string, change: Change): void {
    const sql = `insert into unsent_changes values (
      max(?, coalesce((select seq + 1 from sqlite_sequence where name = 'unsent_changes'), 0)), ?, ?)`;
    this.database.run(sql, Date.now(), device, JSON.stringify(change));
  }

  unsent(device: string): { number: number; change: Change }[] {
    const sql = 'select number, change from unsent_changes where device = ? order by number limit ?';
    const rows = this.database.all<{ number: number; change: string }>(sql, device, CHANGES_PER_MESSAGE);
    return rows.map(({ number, change }) => ({ number, change: JSON.parse(change) as Change }));
  }

  markSent(device: string, through: number): void {
    this.database.run('delete from unsent_changes where device = ? and number <= ?', device, through);
  }

  appliedThrough(device: string): number {
    return (
      this.database.get<{ number: number }>('select number from applied_changes where device = ?', device)
        ?.number ?? 0
    );
  }

  markApplied(device: string, number: number): void {
    this.database.put('applied_changes', { device, number });
  }

  /** A node that another device revoked or blocked, and that this one has never met. Returns whether that is news. */
  bar(id: string): boolean {
    const sql =
      'insert or ignore into barred_nodes select ?, ? where (select count(*) from barred_nodes) < ?';
    return this.database.run(sql, id, Date.now(), MOST_BARRED_NODES).changes > 0;
  }

  barredSince(id: string): number | undefined {
    return this.database.get<{ since: number }>('select since from barred_nodes where id = ?', id)?.since;
  }
}
