import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { codeOf } from '../../features/access/support.js';
import { mockGitHub, shell, TOKEN } from '../../features/agents/forge/github.js';
import { eventually, inCopy, runOn, settled, waitingCard } from '../../features/agents/runs/support.js';
import { fromGitHub, pullRequest } from '../../features/triggers/support.js';
import { flawsOf, launchBrowser, openConsole } from '../../support/browser.js';
import { TestNode } from '../../support/node.js';
import { openPage } from './support.js';

const SCRIPTED = join(import.meta.dirname, '../../features/agents/runs/scripted-agent.js');
let node, browser, github, workspace, page, context, errors;

beforeAll(async () => {
  const files = { 'cabin.md': 'To close the cabin, drain the pipes.' };
  [node, browser] = await Promise.all([TestNode.start({ files }), launchBrowser()]);
  github = await mockGitHub(join(node.folder, 'forge'));
  workspace = join(node.folder, 'shop');
  shell(
    node.folder,
    `git init -qb main shop; cd shop; seq 20 > count.txt; git add -A; git commit -qm First; git push -q ${github.bare} main`,
  );
  ({ page, context, errors } = await openConsole(browser, node, { width: 360 }));
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
});
afterAll(() => Promise.all([browser?.close(), node?.remove(), github?.stop()]));

const goTo = (address) => openPage(page, address);
const dialog = () => page.getByRole('dialog');
const section = (name) =>
  page.locator('section').filter({ has: page.getByRole('heading', { name, exact: true }) });
// The console takes a quick second press for part of the first, unless another key comes between.
const press = (name, within = page) =>
  page.keyboard.press('Shift').then(() => within.getByRole('button', { name, exact: true }).press('Enter'));
const sees = (text, within = page) => within.getByText(text).first().waitFor();
const fault = (name) => page.locator(`.field:has([name=${name}])`).getByRole('alert').innerText();
const closed = () => dialog().waitFor({ state: 'detached' });
const close = () => press('Close', dialog()).then(closed);
const shownFields = () =>
  dialog()
    .locator('[name]')
    .evaluateAll((all) => all.map(({ name }) => name));
const steps = (...each) => JSON.stringify(each);
const isFlawless = async () => {
  expect([...(await flawsOf(page)), ...errors]).toEqual([]);
};

async function submit(label, values = {}) {
  for (const [name, value] of Object.entries(values)) {
    const field = page.locator(`[name=${name}]`);
    await ((await field.evaluate(({ tagName }) => tagName === 'SELECT'))
      ? field.selectOption(value)
      : field.fill(value));
  }
  await press(label, (await dialog().count()) ? dialog() : page);
}

async function confirm(label, within) {
  await press(label, within);
  await press(label, dialog());
  await closed();
}

async function start(prompt) {
  await goTo('runs');
  await press('Start a run');
  await submit('Start', { agent: 'scripted', prompt });
  await page.waitForURL(/run=/);
  return page.url().split('run=')[1];
}

test('a workspace is added, tried, given the starter rules and another guard', async () => {
  await goTo('workspaces');
  await press('Add a workspace');
  await submit('Add', { path: join(node.folder, 'nowhere') });
  expect(await fault('path')).toContain('is not a folder');
  await isFlawless();
  await submit('Add', { path: workspace });
  await closed();
  await press('Try');
  await submit('Check', { text: 'git status' });
  await sees('asks you first', dialog());
  await submit('Check', { kind: 'read', text: node.home.key });
  await sees('refused', dialog());
  await isFlawless();
  await close();
  await confirm('Add the starter rules');
  await sees(/Added \d+ rules/);
  await press('Try');
  await submit('Check', { text: 'git status' });
  await sees('allowed', dialog());
  await close();
  await press('Edit');
  await submit('Save', { guard: 'sandbox' });
  await closed();
  expect((await node.call('workspaces.list')).workspaces).toEqual([{ path: workspace, guard: 'sandbox' }]);
});

test('a forge is added and tried, and an edit keeps its token only for the same address', async () => {
  await press('Add a forge');
  await submit('Save', { url: github.url, token: 'wrong' });
  expect(await fault('kind')).toContain('Say what');
  await isFlawless();
  await submit('Save', { kind: 'github' });
  await closed();
  await press('Try', section('Forges'));
  await sees('Bad credentials');
  await close();
  for (const values of [{ token: TOKEN }, {}]) {
    await press('Edit', section('Forges'));
    await submit('Save', values);
    await closed();
  }
  await press('Try', section('Forges'));
  await sees('The forge takes the token');
  await close();
  await isFlawless();
  expect(await codeOf(node.call('forges.add', { workspace, url: `${github.url}-2`, kind: 'github' }))).toBe(
    'invalid-input',
  );
});

test('an agent is added, given a key and tried, and an edit keeps what it does not show', async () => {
  const agent = async () => (await node.call('agents.list')).agents.find(({ name }) => name === 'scripted');
  await goTo('agents');
  // The form knows that a name is taken from this list.
  await section('qwen').waitFor();
  await press('Add an agent');
  const settings = {
    command: '/nowhere/agent',
    host: 'one.example',
    env: 'A=1\nB=2',
    credentialVariable: 'SCRIPTED_KEY',
  };
  await submit('Save', { name: 'qwen', ...settings });
  expect(await fault('name')).toContain('taken');
  await submit('Save', { name: 'scripted' });
  await press('Set its key', section('scripted'));
  await submit('Store it', { credential: 'a-made-up-key-for-the-test' });
  await closed();
  await press('Try', section('scripted'));
  await press('Start it');
  await sees('is not installed');
  await isFlawless();
  await close();
  await press('Edit', section('scripted'));
  await page.locator('[name=unset]').waitFor();
  await isFlawless();
  await submit('Save', { command: `node ${SCRIPTED}`, host: 'two.example', unset: 'B' });
  await closed();
  expect(await agent()).toMatchObject({
    variables: ['A'],
    hasCredential: true,
    credentialHost: 'two.example:443',
  });
  await press('Try', section('scripted'));
  await press('Start it');
  await sees('opened a session');
  await close();
  expect((await node.call('runs.list')).runs).toEqual([]);
  await isFlawless();
  await press('Change its key');
  await press('Delete the stored key');
  await closed();
  expect(await agent()).toMatchObject({ variables: ['A'], hasCredential: false });
});

test('a run shows its marked files and diff, compares once, and applies only what was on the screen', async () => {
  const id = await start(steps(['sh', 'sed -i s/^7$/seven/ count.txt; echo {} > package.json']));
  await sees('+seven');
  await sees('build script', page.locator('li', { hasText: 'package.json' }));
  await sees('changed 2 files', section('Waiting for you'));
  await isFlawless();
  const compared = [];
  page.on('request', (request) => request.postData()?.includes('runs.diff') && compared.push(request));
  await press('Stop');
  await sees('The owner stopped it');
  // This returns once the node has had its last look at the copy.
  await node.call('runs.stop', { id });
  expect(compared).toEqual([]);

  shell(inCopy(node, id, ''), 'echo unseen > late.txt');
  await node.call('runs.diff', { id });
  await press('Apply');
  await press('Apply', dialog());
  await dialog().getByRole('alert').waitFor();
  expect(existsSync(join(workspace, 'package.json'))).toBe(false);
  await close();
  await press('Compare again');
  await sees('+unseen');
  await confirm('Apply');
  await sees('Nothing waits to be applied');
  expect(readFileSync(join(workspace, 'count.txt'), 'utf8')).toContain('seven');
});

test('a run links to its opened server, is published through a card, and discarded', async () => {
  const serve = `node -e "require('http').createServer((_, reply) => reply.end('tea')).listen(5173, () => fs.writeFileSync('/tmp/up', ''))"`;
  const id = await start(
    steps(['child', serve], ['sh', 'echo tea > tea.txt; until [ -e /tmp/up ]; do sleep 0.1; done']),
  );
  const { cards } = await settled(node, id);
  await sees('Open the server');
  expect((await runOn(node, id)).servers).toEqual([]);
  await node.call('approve', { id: cards.find(({ summary }) => summary.includes('server')).id });
  const link = page.getByRole('link', { name: /^http:.*:5173/ });
  expect(await (await fetch(await link.getAttribute('href'))).text()).toBe('tea');
  await press('Publish');
  await page.locator('[name=title]').waitFor();
  await isFlawless();
  await submit('Show the card', { title: 'Add tea' });
  await page.waitForURL(/inbox/);
  expect(github.posts).toEqual([]);
  const offered = (await node.call('inbox')).items.find(({ call }) => call.input.title === 'Add tea');
  await node.call('approve', { id: offered.id });
  await goTo(`runs?run=${id}`);
  await page.getByRole('link', { name: `${github.url}/1` }).waitFor();
  await isFlawless();
  await confirm('Discard');
  await link.waitFor({ state: 'detached' });
  expect(existsSync(inCopy(node, id, ''))).toBe(false);
});

test('a follow-up stays in view until it is delivered, and can be sent again if the run ends first', async () => {
  await node.call('workspaces.add', { path: workspace, guard: 'cards' });
  const asking = steps(['ask', { toolCallId: 'one', kind: 'execute', rawInput: { command: 'make deploy' } }]);
  const id = await start(asking);
  const card = await waitingCard(node, id);
  const unsent = (text) => page.locator('.unsent', { hasText: text });
  const follow = async (text) => {
    await submit('Send', { text });
    await sees('Waits to be delivered', unsent(text));
    await expect.poll(() => page.locator('[name=text]').inputValue()).toBe('');
  };
  await follow(asking);
  await follow('Then add a test.');
  await follow('Never mind this.');
  await page.reload();
  await sees('Waits to be delivered', unsent('Then add a test.'));
  await isFlawless();
  await node.call('deny', { id: card.id });
  await unsent(asking).waitFor({ state: 'detached' });
  await press('Stop');
  await sees('Not delivered', unsent('Then add a test.'));
  await isFlawless();
  await press('Send again', unsent('Then add a test.'));
  await unsent('Then add a test.').waitFor({ state: 'detached' });
  expect((await settled(node, id)).said.at(-1)).toBe('Then add a test.');
  await press('Forget what was not delivered');
  await unsent('Never mind').waitFor({ state: 'detached' });
  await goTo('runs');
  await sees(`scripted ${id}`);
  await isFlawless();
});

test('the prompt of a run that could not start is kept, and can be sent once the agent is mended', async () => {
  await node.call('agents.add', { name: 'scripted', command: '/nowhere/agent' });
  const id = await start('Fix the price.');
  await sees('Not delivered');
  await node.call('agents.add', { name: 'scripted', command: `node ${SCRIPTED}` });
  await press('Send again');
  await sees('It said');
  expect((await settled(node, id)).said).toEqual(['Fix the price.']);
});

test('a tool is added, enabled, tried with a form from its schema, edited and removed', async () => {
  await goTo('tools');
  await press('Add a tool');
  await submit('Save', { name: 'First line', description: 'The first sentence on a topic.' });
  expect(await fault('name')).toContain('small letters');
  await isFlawless();
  await submit('Save', { name: 'first-line' });
  const enableAndTry = async () => {
    await closed();
    await press('Review and enable');
    await press('Enable this code');
    await closed();
    await press('Try');
  };
  await enableAndTry();
  await submit('Try it', { topic: 'close the cabin' });
  await sees('drain the pipes');
  await isFlawless();
  await close();
  await press('Edit');
  await sees('A change disables it');
  const input = {
    properties: { cups: { type: 'integer', maximum: 9 }, milk: { type: 'boolean' } },
    required: ['milk'],
  };
  await submit('Save', { code: 'export default () => {};', input: JSON.stringify(input), vault: '' });
  await enableAndTry();
  await submit('Try it', { cups: '12' });
  expect(await fault('cups')).toBe('This must be at most 9.');
  await submit('Try it', { cups: '2' });
  await sees('It ran, and returned nothing.');
  await close();
  await isFlawless();
  await confirm('Remove');
  await sees('No tools yet');
});

test("a trigger's page gives what to paste, tries deliveries, and an edit keeps its secret and filters", async () => {
  const copied = async (what) => {
    await press(`Copy the ${what}`);
    await eventually(async () => !(await page.getByRole('button', { name: `Copy the ${what}` }).count()));
    return page.evaluate(() => navigator.clipboard.readText());
  };
  await goTo('triggers');
  await press('Draft a trigger');
  await page.locator('[name=source]').selectOption('standard');
  await expect.poll(shownFields).toEqual(['name', 'source', 'work', 'note', 'event', 'more']);
  await page.getByLabel('Show every filter').check();
  await submit('Save the draft', {
    name: 'reviews',
    source: 'github',
    note: 'New: {{pull_request.title}}',
    event: 'pull_request.opened',
    where: 'pull_request.draft!=true',
  });
  await sees('Let me select individual events: Pull requests');
  await isFlawless();
  await submit('Turn it on', { value: '127.0.0.1:0' });
  const address = await copied('address');
  node.status = await node.call('status');
  expect(address).toBe(`${node.status.webhookUrl}/reviews`);
  expect(await copied('type')).toBe('application/json');
  await press('Make a secret');
  const secret = await copied('secret');
  await press('Enable');
  await sees('active');

  await press('Try');
  await submit('Try it', { payload: JSON.stringify(pullRequest('Tea', { action: 'closed' })) });
  await sees('no match', dialog());
  await submit('Try it', { payload: JSON.stringify(pullRequest('Tea')) });
  await sees('New: Tea');
  await isFlawless();
  await close();
  expect((await node.call('triggers.deliveries')).deliveries).toEqual([]);

  await press('Edit');
  await page.locator('[name=work]').selectOption('agent');
  await sees('What it did before is dropped');
  await isFlawless();
  await submit('Save', { agent: 'scripted', prompt: 'Review {{pull_request.title}}', event: 'issues' });
  await closed();
  const [{ definition, state }] = (await node.call('triggers.list')).triggers;
  expect([state, definition.note, definition.where]).toEqual([
    'active',
    undefined,
    ['pull_request.draft!=true'],
  ]);
  expect(await fromGitHub(node, 'reviews', pullRequest('Cake'), { secret })).toBe('202 no-match');
  await press('Edit');
  await submit('Save', { event: '' });
  await closed();
  await isFlawless();
  await press('Try', section('Deliveries'));
  await sees('would run', dialog());
  await sees('Cake', dialog());
  await close();
  await confirm('Remove');
  await sees('No triggers yet');
});

test('an agent, a forge and a workspace are removed', async () => {
  await goTo('agents');
  await confirm('Remove', section('scripted'));
  await section('scripted').waitFor({ state: 'detached' });
  await goTo('workspaces');
  await confirm('Remove', section('Forges'));
  await confirm('Remove', section(workspace));
  await sees('No workspaces yet');
  expect((await node.call('forges.list')).forges).toEqual([]);
});
