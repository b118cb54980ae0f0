// The whole way against a real Gitea: its webhooks, its git and its API.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startGitea } from '../../../support/gitea.js';
import { TestNode } from '../../../support/node.js';
import { KEY, PATH_WITH_QWEN, serveModel } from '../../../support/scripted-model.js';
import { cardOn, filesHolding } from '../../access/support.js';
import { activate, logOf, SECRET } from '../../triggers/support.js';
import { addScriptedAgent, eventually, settled } from '../runs/support.js';

const SHOP = '/repos/olive/shop';
const base64 = (text) => Buffer.from(text).toString('base64');
let gitea, node, workspace;

beforeAll(async () => {
  gitea = await startGitea({ olive: 'all', max: 'all', sam: 'all', bot: 'write:repository,write:issue' });
  node = await TestNode.create({ settings: { 'webhooks.listen': '127.0.0.1:0' } });
  await node.up({ env: { PATH: PATH_WITH_QWEN } });
  await gitea.as('olive', '/user/repos', { name: 'shop', auto_init: true, default_branch: 'trunk' });
  await gitea.as('olive', `${SHOP}/contents/prices.txt`, { content: base64('tea 3\n') });
  for (const name of ['max', 'bot'])
    await gitea.as('olive', `PUT ${SHOP}/collaborators/${name}`, { permission: 'write' });
  workspace = join(node.folder, 'shop');
  execFileSync('git', ['clone', '--quiet', `${gitea.url}/olive/shop.git`, workspace]);
  writeFileSync(join(workspace, 'plans.txt'), 'Not for the public.\n');
  await node.call('workspaces.add', { path: workspace });
  const words = ['forges', 'add', workspace, `${gitea.url}/olive/shop`, '--kind', 'gitea'];
  expect(await node.cli(words, { input: gitea.tokens.bot })).toMatchObject({ status: 0 });
}, 240_000);
afterAll(() => Promise.all([node?.remove(), gitea?.stop()]));

async function hook(name, events, definition) {
  await activate(node, name, { workspace, ...definition });
  const config = { url: `${node.status.webhookUrl}/${name}`, content_type: 'json', secret: SECRET };
  await gitea.as('olive', `${SHOP}/hooks`, { type: 'gitea', active: true, events, config });
}

/** The delivery that an act on Gitea comes to. */
async function deliveryOf(name, act) {
  const { length } = await logOf(node, name);
  await act();
  return eventually(async () => (await logOf(node, name))[length]);
}

test('an issue is labelled, Qwen Code fixes it, the owner approves the diff, and a pull request exists', async () => {
  const prices = join(workspace, 'prices.txt');
  const { host, requests } = await serveModel([
    ['read_file', { file_path: prices }],
    ['edit', { file_path: prices, old_string: 'tea 3', new_string: 'tea 4' }],
  ]);
  const env = [`OPENAI_BASE_URL=http://${host}/v1`, 'OPENAI_MODEL=scripted'];
  await node.call('agents.add', { name: 'qwen', host: [host], env });
  await node.call('agents.credential', { name: 'qwen', credential: KEY });
  const filters = { event: ['issues.labeled'], label: ['agent'] };
  await hook('fix', ['issue_label'], { ...filters, agent: 'qwen', prompt: 'Fix {{issue.title}}' });
  const { number } = await gitea.as('sam', `${SHOP}/issues`, { title: 'Tea is too cheap' });
  const labelled = async (name) => {
    const { id } = await gitea.as('olive', `${SHOP}/labels`, { name, color: '#00aa00' });
    return deliveryOf('fix', () => gitea.as('max', `${SHOP}/issues/${number}/labels`, { labels: [id] }));
  };

  expect((await labelled('bug')).outcome).toBe('no-match');
  const { run, reason } = await labelled('agent');
  expect(reason).toContain('It started run');
  const { cards, note } = await settled(node, run);
  expect(note).toBeUndefined();
  expect((await labelled('urgent')).reason).toBe('Expected label agent, but it was urgent.');
  const { shows } = await cardOn(node, cards[0].id);
  expect(Object.fromEntries(shows.map(({ title, text }) => [title, text]))).toMatchObject({
    To: `The branch nuncio-${run} of ${gitea.url}/olive/shop, for a new pull request into trunk`,
    Title: 'Tea is too cheap',
    Body: expect.stringContaining(`All done.\n\nCloses #${number}.`),
    Files: 'changed prices.txt',
  });
  expect(await gitea.as('olive', `${SHOP}/branches`)).toHaveLength(1);

  const { stdout } = await node.cli(['approve', cards[0].id]);
  const [pull] = await gitea.as('olive', `${SHOP}/pulls`);
  expect(stdout).toContain(pull.html_url);
  expect(pull).toMatchObject({
    title: 'Tea is too cheap',
    head: { ref: `nuncio-${run}` },
    base: { ref: 'trunk' },
  });
  expect((await gitea.as('olive', `${SHOP}/pulls/${pull.number}.diff`)).trimEnd()).toBe(shows.at(-1).text);
  expect(shows.at(-1).text).toContain('-tea 3\n+tea 4');
  expect(readFileSync(prices, 'utf8')).toBe('tea 3\n');
  expect(JSON.stringify(requests)).not.toContain(gitea.tokens.bot);
  expect(filesHolding(node.home.root, gitea.tokens.bot)).toEqual([expect.stringContaining('/secrets/')]);
}, 180_000);

test("a member's comment starts a run from a fork's head, and a stranger's starts none", async () => {
  await addScriptedAgent(node);
  const prompt = JSON.stringify([['sh', 'cat cake.txt; ls; git diff --name-only origin/trunk...']]);
  await hook('review', ['pull_request_comment'], {
    where: ['comment.body=/review*'],
    agent: 'scripted',
    prompt,
  });
  await gitea.as('sam', `${SHOP}/forks`, {});
  await gitea.as('sam', '/repos/sam/shop/contents/cake.txt', {
    content: base64('cake 5\n'),
    new_branch: 'cake',
  });
  const { number } = await gitea.as('sam', `${SHOP}/pulls`, {
    title: 'Cake',
    head: 'sam:cake',
    base: 'trunk',
  });
  const comments = `${SHOP}/issues/${number}/comments`;
  const said = (name, body) => deliveryOf('review', () => gitea.as(name, comments, { body }));

  expect((await said('sam', '/review')).reason).toContain('from members, but the association of sam is none');
  const { run } = await said('max', '/review please');
  const { cards, said: words } = await settled(node, run);
  expect(words).toEqual(['cake 5\nREADME.md\ncake.txt\nprices.txt\ncake.txt']);
  const echo = await deliveryOf('review', () => node.call('approve', { id: cards[0].id }));
  expect(echo.reason).toBe('The node itself sent that to the forge.');
  expect((await gitea.as('olive', comments)).at(-1).body).toContain(words[0]);
}, 180_000);
