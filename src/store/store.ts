import { Audit } from './audit.ts';
import { Cards } from './cards.ts';
import { Database } from './database.ts';
import { Devices } from './devices.ts';
import { DocumentTable } from './documents.ts';
import { LabelTable } from './labels.ts';
import { Ledger } from './ledger.ts';
import { OutboxTable } from './outbox.ts';
import { Invites, Knocks, Peers } from './peers.ts';
import { Requests, SeenEnvelopes } from './requests.ts';
import { Rules, Workspaces } from './rules.ts';
import { Runs } from './runs.ts';
import { Facts, Settings } from './settings.ts';
import { BrowserSessions, Passkeys, Tickets } from './sign-ins.ts';
import { FollowedTable, Sketches } from './sketches.ts';
import { Tools } from './tools.ts';
import { Deliveries, Triggers } from './triggers.ts';

export function openStore(path: string) {
  const database = new Database(path);
  return {
    database,
    audit: new Audit(database),
    browserSessions: new BrowserSessions(database),
    tickets: new Tickets(database),
    cards: new Cards(database),
    deliveries: new Deliveries(database),
    triggers: new Triggers(database),
    devices: new Devices(database),
    documents: new DocumentTable(database),
    facts: new Facts(database),
    followed: new FollowedTable(database),
    sketches: new Sketches(database),
    invites: new Invites(database),
    knocks: new Knocks(database),
    labels: new LabelTable(database),
    ledger: new Ledger(database),
    outbox: new OutboxTable(database),
    passkeys: new Passkeys(database),
    peers: new Peers(database),
    requests: new Requests(database),
    rules: new Rules(database),
    runs: new Runs(database),
    tools: new Tools(database),
    workspaces: new Workspaces(database),
    seenEnvelopes: new SeenEnvelopes(database),
    settings: new Settings(database),
  };
}
export type Store = ReturnType<typeof openStore>;
