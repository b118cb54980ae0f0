import type { BondState } from '../machines/bond.ts';
import { NuncioError } from '../protocol/errors.ts';
import type { Level, Sensitivity } from '../protocol/terms.ts';
import type { Profile } from '../protocol/wire.ts';
import type { Database } from './database.ts';

export interface Peer {
  id: string;
  /** The owner's name for it. The name that it claims is in its profile. */
  name: string;
  state: BondState;
  level: Level;
  ceiling: Sensitivity | null;
  profile: Profile;
  /** The libp2p id of its transport key. */
  transport: string;
  /** When it entered its state. */
  since: number;
  lastSeen: number | null;
}

type Row = Omit<Peer, 'profile'> & { profile: string };
const fromRow = (row: Row): Peer => ({ ...row, profile: JSON.parse(row.profile) as Profile });

export class Peers {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  get(id: string): Peer | undefined {
    return this.#one('id = ?', id);
  }

  named(name: string): Peer | undefined {
    return this.#one('name = ?', name.normalize('NFC'));
  }

  atTransport(transport: string): Peer | undefined {
    return this.#one("transport = ? and state = 'bonded'", transport);
  }

  /** The peer that the user means by a name or an id. */
  resolve(nameOrId: string): Peer {
    const peer = this.get(nameOrId) ?? this.named(nameOrId);
    if (!peer)
      throw new NuncioError('unknown-peer', `No peer is called "${nameOrId}".`, '"nuncio peers" lists them.');
    return peer;
  }

  all(): Peer[] {
    return this.#database.all<Row>('select * from peers order by name').map(fromRow);
  }

  awaitingApproval(): Peer[] {
    return this.#database.all<Row>("select * from peers where state = 'approval-required'").map(fromRow);
  }

  forget(id: string): void {
    this.#database.run('delete from peers where id = ?', id);
  }

  /** Those seen most lately come first. */
  bondedIds(): string[] {
    const sql = "select id from peers where state = 'bonded' order by lastSeen desc";
    return this.#database.all<{ id: string }>(sql).map((row) => row.id);
  }

  bondedTransports(): string[] {
    const sql = "select transport from peers where state = 'bonded' and level != 'blocked'";
    return this.#database.all<{ transport: string }>(sql).map((row) => row.transport);
  }

  save(peer: Peer): void {
    this.#database.put('peers', { ...peer, profile: JSON.stringify(peer.profile) });
  }

  /** Kept to the second, so that a burst of requests costs one write. */
  markSeen(id: string): void {
    const second = Date.now() - (Date.now() % 1000);
    this.#database.run('update peers set lastSeen = ?1 where id = ?2 and lastSeen is not ?1', second, id);
  }

  #one(condition: string, value: string): Peer | undefined {
    const row = this.#database.get<Row>(`select * from peers where ${condition}`, value);
    return row && fromRow(row);
  }
}
