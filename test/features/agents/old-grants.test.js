import { copyFileSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { openCore } from '../../../src/core/open.ts';
import { judgeNamed } from '../../../src/features/agents/surroundings.ts';
import { principalOf } from '../../../src/gate/principal.ts';
import { deriveOwnerKey } from '../../../src/identity/passphrase.ts';
import { homePaths } from '../../../src/protocol/home.ts';
import { PASSPHRASE } from '../../support/node.js';
import { newFolder } from '../../support/folders.js';

const ASK = 'approval-required';
const FORMAT_1 = join(import.meta.dirname, '../../store/formats/1');

/** Rows as format 1 wrote them: an audit record, perhaps a card, and then the rule. */
function writeOldRules(sqlite, shop) {
  let time = Date.now();
  const insert = (table, ...values) =>
    sqlite.prepare(`insert into ${table} values (${values.map(() => '?')})`).run(...values);
  function add(id, kind, pattern, intent, asked) {
    time += 10;
    const record = { time: new Date(time).toISOString(), intent, decision: 'allow', resources: [], asked };
    insert('audit', null, JSON.stringify(record), '');
    insert('rules', id, 'allow', kind, pattern, 'agent', null, '[]', 'owner', time + 1, 0);
  }
  function always(id, kind, pattern, action, fields) {
    const held = { agent: 'test', cwd: shop, actions: [action] };
    const card = {
      id,
      kind: 'tool-call',
      asker: 'agent',
      state: 'done',
      always: [{ kind, pattern }],
      held,
      ...fields,
    };
    insert('cards', id, card.kind, card.asker, card.state, id, time, JSON.stringify(card));
    add(id, kind, pattern, 'approve', { id, always: true });
  }
  insert('workspaces', shop, time);
  always('clean', 'command', 'git clean', { type: 'command', text: 'git clean -n' });
  add('hand', 'command', 'make', 'rules.add', { effect: 'allow', kind: 'command', pattern: 'make' });
  always('tests', 'command', 'npm test', { type: 'command', text: 'npm test a' });
  always('fetch', 'tool', 'WebFetch', {
    type: 'tool',
    name: 'WebFetch',
    input: { url: 'https://example.org/a' },
  });
  always('task', 'task.submit', 'split-bill', null, { kind: 'request', asker: 'trigger:reviews' });
  add('pruned', 'command', 'psql', 'approve', { id: 'gone', always: true });
}

test('old allows narrow where their cards tell how, wait where not, and stay where written by hand', async () => {
  const folder = newFolder('old-grants');
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [home, shop, blog] = [homePaths(join(folder, 'home')), join(folder, 'shop'), join(folder, 'blog')];
  for (const each of [home.defaultVault, shop, blog]) mkdirSync(each, { recursive: true });
  copyFileSync(join(FORMAT_1, 'identity.json'), home.key);
  const sqlite = new DatabaseSync(home.store);
  sqlite.exec(readFileSync(join(FORMAT_1, 'store.sql'), 'utf8'));
  writeOldRules(sqlite, shop);
  sqlite.close();

  const { core, close } = openCore(home);
  onTestFinished(close);
  const [owner, agent] = [core.newSession(), core.newSession()];
  await owner.call('session.open', { ownerKey: await deriveOwnerKey(PASSPHRASE, core.identity.salt) });
  await owner.call('workspaces.add', { path: blog });
  const verdicts = (cwd, ...texts) =>
    texts.map(
      (text) => judgeNamed(core, principalOf('agent'), { cwd, actions: [{ type: 'command', text }] }).verdict,
    );

  expect(verdicts(shop, 'git clean -n', 'npm test b', 'make deploy')).toEqual(['allow', 'allow', 'allow']);
  expect(verdicts(shop, 'git clean -fdx', 'psql -l')).toEqual([ASK, ASK]);
  expect(verdicts(blog, 'npm test b', 'make')).toEqual([ASK, 'allow']);
  const { rules, unconfirmed } = await owner.call('rules.list');
  expect(rules.slice(-2)).toMatchObject([
    { kind: 'fetch', pattern: 'example.org', workspace: shop },
    { kind: 'task.submit', subject: 'trigger:reviews' },
  ]);
  expect(unconfirmed).toMatchObject([{ id: 'pruned' }]);
  expect((await owner.call('inbox')).items.at(-1).summary).toContain('until you confirm');

  for (const [method, id] of [
    ['rules.confirm', 'pruned'],
    ['rules.widen', 'tests'],
  ]) {
    await expect(agent.call(method, { id })).rejects.toMatchObject({ code: 'approval-required' });
    await owner.call(method, { id });
  }
  expect(verdicts(blog, 'psql -l', 'npm test b', 'npm test --prefix web')).toEqual(['allow', 'allow', ASK]);
});
