import type { Charge } from '../policy/budget.ts';
import { Table } from './database.ts';

interface Account {
  peer: string;
  document: number;
}

/** Which sentences each peer has been told, by hash, and so how much of each document. */
export class Ledger extends Table {
  hasTold(peer: string, sentence: string): boolean {
    const sql = 'select 1 from disclosures where peer = ? and sentence = ?';
    return this.database.get(sql, peer, sentence) !== undefined;
  }

  /** Counted by content as well as by number, so that a copy of a document is no second allowance. */
  told(peer: string, document: number, version: string): number {
    const sql = `select total(characters) as told from (
      select sentence, characters from disclosures where peer = ?1 and document = ?2
      union select sentence, characters from disclosures where peer = ?1 and version = ?3)`;
    return this.database.get<{ told: number }>(sql, peer, document, version)!.told;
  }

  /** What had been told when the owner last granted another allowance. */
  forgiven(peer: string, document: number): number {
    const sql = 'select forgiven from allowances where peer = ? and document = ?';
    return this.database.get<{ forgiven: number }>(sql, peer, document)?.forgiven ?? 0;
  }

  grantAllowance(peer: string, document: number, version: string): void {
    this.database.put('allowances', { peer, document, forgiven: this.told(peer, document, version) });
  }

  charge(peer: string, charges: readonly Charge[]): void {
    const sql = 'insert or ignore into disclosures values (?, ?, ?, ?, ?)';
    for (const { sentence, document, version, characters } of charges)
      this.database.run(sql, peer, sentence, document, version, characters);
  }

  /** A copy of a file, or one that came back under a new number, answers for what the first was charged. */
  inherit(from: number, to: number): void {
    const sql =
      'insert or ignore into disclosures select peer, sentence, ?, version, characters from disclosures where document = ?';
    this.database.run(sql, to, from);
  }

  accounts(peer?: string): Account[] {
    const sql = 'select distinct peer, document from disclosures';
    return peer === undefined ? this.database.all(sql) : this.database.all(`${sql} where peer = ?`, peer);
  }

  /** Every account of which `told` could give that much, and some others. One of its two sums must be half of it. */
  accountsNear(characters: number): Account[] {
    const heavy = (by: string): string =>
      `select peer from disclosures group by ${by} having 2 * total(characters) >= ?1`;
    const sql = `select distinct peer, document from disclosures
      where peer in (${heavy('document, peer')} union ${heavy('peer, version')})`;
    return this.database.all(sql, characters);
  }
}
