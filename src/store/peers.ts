import type { BondState } from '../machines/bond.ts';
import { NuncioError } from '../protocol/errors.ts';
import type { Level, Sensitivity } from '../protocol/terms.ts';
import type { Profile } from '../protocol/wire.ts';
import { Table } from './database.ts';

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
  /** For a guest: the id that its present browser's key gives, or "" while it has none. */
  guestKey?: string | null;
}

type Row = Omit<Peer, 'profile'> & { profile: string };
const fromRow = (row: Row): Peer => ({ ...row, profile: JSON.parse(row.profile) as Profile });

const MOST_PEERS_KEPT = 256;

export class Peers extends Table {
  /** A request looks its peer up at each step. Every write, and every rollback, empties this. */
  readonly #lately = this.database.cached((): Map<string, Peer> => new Map());

  get(id: string): Peer | undefined {
    const lately = this.#lately.get();
    const peer = lately.get(id) ?? this.#one('id = ?', id);
    if (peer && lately.size < MOST_PEERS_KEPT) lately.set(id, peer);
    return peer;
  }

  named(name: string): Peer | undefined {
    return this.#one('name = ?', name.normalize('NFC'));
  }

  guestWith(key: string): Peer | undefined {
    return this.#one('guestKey = ?', key);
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
    return this.database.all<Row>('select * from peers order by name').map(fromRow);
  }

  awaitingApproval(): Peer[] {
    return this.database.all<Row>("select * from peers where state = 'approval-required'").map(fromRow);
  }

  forget(id: string): void {
    this.database.run('delete from peers where id = ?', id);
    this.#lately.clear();
  }

  /** Those seen most lately come first. */
  bondedIds(): string[] {
    const sql = "select id from peers where state = 'bonded' order by lastSeen desc";
    return this.database.all<{ id: string }>(sql).map((row) => row.id);
  }

  latestBondedIds(count: number): string[] {
    const sql =
      "select id from peers where state = 'bonded' and guestKey is null order by lastSeen desc limit ?";
    return this.database.all<{ id: string }>(sql, count).map((row) => row.id);
  }

  /** One page, in the order of their ids, of the bonds that have not been heard from after `time`. */
  silentSince(time: number, page: { after: string; count: number }): string[] {
    const sql = `select id from peers where id > ? and +state = 'bonded' and coalesce(lastSeen, 0) <= ?
      order by id limit ?`;
    return this.database.all<{ id: string }>(sql, page.after, time, page.count).map((row) => row.id);
  }

  bondedTransports(): string[] {
    const sql =
      "select transport from peers where state = 'bonded' and level != 'blocked' and transport != ''";
    return this.database.all<{ transport: string }>(sql).map((row) => row.transport);
  }

  save(peer: Peer): void {
    this.database.put('peers', { ...peer, profile: JSON.stringify(peer.profile) });
    this.#lately.clear();
  }

  /** Kept to the second, so that a burst of requests costs one write. */
  markSeen(id: string): void {
    const second = Date.now() - (Date.now() % 1000);
    if (this.get(id)?.lastSeen === second) return;
    this.database.run('update peers set lastSeen = ? where id = ?', second, id);
    this.#lately.clear();
  }

  #one(condition: string, value: string): Peer | undefined {
    const row = this.database.get<Row>(`select * from peers where ${condition}`, value);
    return row && fromRow(row);
  }
}

export interface IssuedInvite {
  publicKey: string;
  level: Level;
  created: number;
  expires: number;
  usedBy: string | null;
  /** For a guest's link: the name and the id of the bond that it makes or renews. */
  guest?: string | null;
  peer?: string | null;
}

export class Invites extends Table {
  get(publicKey: string): IssuedInvite | undefined {
    return this.database.get('select * from invites where publicKey = ?', publicKey);
  }

  /** Those that could still be used, oldest first. */
  unused(): IssuedInvite[] {
    return this.database.all(
      'select * from invites where usedBy is null and expires > ? order by created',
      Date.now(),
    );
  }

  cancel(invite: IssuedInvite): void {
    this.save({ ...invite, expires: Date.now() });
  }

  expireUnused(): void {
    this.database.run('update invites set expires = min(expires, ?) where usedBy is null', Date.now());
  }

  save(invite: IssuedInvite): void {
    this.database.put('invites', { ...invite });
  }
}

/** A bond that this node's owner has asked for. Without one, no reply makes a bond. */
export interface SentKnock {
  id: string;
  peer: string;
  transport: string;
  address: string;
  level: Level;
  state: 'pending' | 'bonded' | 'denied' | 'expired';
  created: number;
  until: number;
}

export class Knocks extends Table {
  get(id: string): SentKnock | undefined {
    return this.database.get<SentKnock>('select * from knocks where id = ?', id);
  }

  at(peer: string): SentKnock | undefined {
    return this.database.get<SentKnock>('select * from knocks where peer = ?', peer);
  }

  pending(): SentKnock[] {
    return this.database.all<SentKnock>("select * from knocks where state = 'pending'");
  }

  save(knock: SentKnock): void {
    this.database.put('knocks', { ...knock });
  }

  prune(before: number): void {
    this.database.run('delete from knocks where until < ?', before);
  }
}
