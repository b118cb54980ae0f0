import { DatabaseSync } from 'node:sqlite';
import { Identity } from '../../src/identity/identity.ts';
import { signHead } from '../../src/store/audit-chain.ts';
import { chainHash } from '../../src/store/audit.ts';
import { newSender } from '../../test/support/signing-peer.js';

const DAYS = 300;
const DAY_MS = 86_400_000;
const NAMES = ['ann', 'ben', 'cyd', 'dot', 'rare', 'silent'];
const STATES = ['deciding', 'allow', 'retrieving', 'answering', 'disclosing', 'answered'];

export const NOTES = Array.from({ length: 200 }, (_, at) => `f${at % 4}/g${at % 20}/note${at}.md`);
export const daysAgo = (days) => new Date(Date.now() - days * DAY_MS).toISOString();

/** Each of four peers keeps to a folder of its own. A fifth asks 20 times in all, about a note that no other does. */
function entryAt(at, count, ids) {
  if (at % 10 === 9)
    return {
      kind: 'act',
      actor: 'agent',
      intent: 'toolcall',
      asked: { cwd: '/', actions: [`run make t${at}`] },
    };
  const isRare = at % (count / 20) === 0;
  const served = { kind: 'served', actor: 'peer', peer: ids[isRare ? 4 : at % 4], states: STATES };
  const request = at.toString(16).padStart(16, '0');
  if (at % 100 === 7) {
    const resources = NOTES.filter((_, note) => note % 4 === at % 4);
    const left = {
      outcome: 'answered',
      content: { type: 'listing', documents: resources.map((path) => ({ path })) },
    };
    return {
      ...served,
      intent: 'metadata.read',
      responseType: 'listing',
      resources,
      asked: { request },
      left,
    };
  }
  const asking = {
    ...served,
    intent: 'summary.read',
    asked: { request, question: `When is meeting ${at % 997}?` },
  };
  if (at % 10 === 3) return { ...asking, responseType: 'not-found', left: { outcome: 'not-found' } };
  const path = isRare ? 'seldom/note.md' : NOTES[at % NOTES.length];
  const content = {
    type: 'summary',
    answer: `Meeting ${at} is in the hall, after lunch.`,
    sources: [{ path, line: 1 }],
  };
  return { ...asking, responseType: 'summary', resources: [path], left: { outcome: 'answered', content } };
}

/** Adds peers, and a true chain of records over 300 days, in one commit. One record in it is dated 100 days back. */
export function fillAudit(home, count) {
  using sqlite = new DatabaseSync(home.store);
  const identity = Identity.load(home.key);
  const insert = (table, columns) =>
    sqlite.prepare(`insert into ${table} (${columns}) values (${columns.map(() => '?')})`);
  const addPeer = insert('peers', ['id', 'name', 'state', 'level', 'profile', 'transport', 'since']);
  const addLink = insert('audit', ['sequence', 'hash', 'record']);
  const addCheckpoint = insert('checkpoints', ['sequence', 'hash', 'signature']);
  sqlite.exec('begin');
  const ids = NAMES.map((name) => {
    const { id, profile, transport } = newSender(name);
    addPeer.run(id, name, 'bonded', 'friend', JSON.stringify(profile), transport, Date.now());
    return id;
  });
  const blank = {
    peer: null,
    publicKey: null,
    rule: 'default:friend',
    resources: [],
    sensitivity: null,
    responseType: null,
  };
  let { sequence, hash } = sqlite.prepare('select * from audit order by sequence desc').get();
  for (let at = 0; at < count; at += 1) {
    sequence += 1;
    const time = daysAgo(DAYS * (1 - at / count) + (at === count * 0.9 ? 100 : 0));
    const record = JSON.stringify({
      sequence,
      time,
      ...blank,
      decision: 'allow',
      ...entryAt(at, count, ids),
    });
    addLink.run(sequence, (hash = chainHash(hash, record)), record);
    if (at % 50 === 0)
      addCheckpoint.run(sequence, hash, signHead(identity, 'checkpoint', { sequence, hash }).signature);
  }
  sqlite.exec('commit');
}
