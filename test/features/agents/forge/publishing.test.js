import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { apiOf } from '../../../../src/features/agents/forge/api.ts';
import { checkedForge } from '../../../../src/features/agents/forge/forges.ts';
import { cardOn, cardsOf, codeOf } from '../../access/support.js';
import { activate, fromGitHub, logOf, startListening } from '../../triggers/support.js';
import { addScriptedAgent, eventually, settled } from '../runs/support.js';
import { mockGitHub, shell, TOKEN } from './github.js';

let node, github, workspace;
const connect = (url = github.url) =>
  node.call('forges.add', { workspace, url, kind: 'github', token: TOKEN });

beforeAll(async () => {
  node = await startListening();
  await addScriptedAgent(node);
  github = await mockGitHub(join(node.folder, 'forge'));
  workspace = join(node.folder, 'shop');
  shell(
    node.folder,
    `git init -qb main shop; cd shop; seq 20 > count.txt; git add -A; git commit -qm First; git push -q ${github.bare} main
     git checkout -qb theirs; echo cake > cake.txt; git add -A; git commit -qm Cake; git tag shown
     echo later > cake.txt; git commit -qam Later; git push -q ${github.bare} HEAD:refs/pull/7/head HEAD:refs/heads/cake
     git checkout -q main; echo unpushed > unpushed.txt; git add -A; git commit -qm Unpushed
     sed -i s/^20$/uncommitted/ count.txt`,
  );
  await node.call('workspaces.add', { path: workspace, guard: 'sandbox' });
  await connect();
});
afterEach(async () => {
  Object.assign(github, { posts: [], requests: [], intercept: undefined });
  for (const { id } of (await node.call('runs.list')).runs) await node.call('runs.stop', { id });
});
afterAll(() => Promise.all([node?.remove(), github?.stop()]));

const steps = (script) => JSON.stringify([['sh', script]]);
const onForge = (words) => shell(github.bare, `git ${words}`);
const publish = async (id, wishes) => (await node.call('runs.publish', { id, ...wishes })).card;
const approve = ({ id }) => node.call('approve', { id });

async function ownersRun(script) {
  const { id } = await node.call('run', { agent: 'scripted', workspace, prompt: steps(script) });
  return (await settled(node, id)).id;
}

async function goOn(id, script) {
  await node.call('runs.send', { id, text: steps(script) });
  await settled(node, id);
}

async function triggered(script, payload, definition) {
  const name = randomUUID();
  await activate(node, name, { agent: 'scripted', workspace, prompt: steps(script), ...definition });
  const repository = { full_name: 'acme/shop', clone_url: `${github.url}/from-the-payload` };
  await fromGitHub(node, name, { action: 'labeled', repository, sender: { login: 'max' }, ...payload });
  return settled(node, (await logOf(node, name))[0].run);
}

function pullFrom(repository) {
  const head = { ref: 'cake', sha: shell(workspace, 'git rev-parse shown'), repo: { full_name: repository } };
  github.pulls[7] = { number: 7, title: 'Cake', head, base: { ...head, ref: 'main' } };
  return { pull_request: github.pulls[7] };
}

test.each([
  ['https://github.com/acme/shop.git', undefined, 'https://api.github.com/repos/acme/shop'],
  ['https://git.acme.test/acme/shop/', 'github', 'https://git.acme.test/api/v3/repos/acme/shop'],
  ['https://acme.test/forge/acme/shop', 'gitea', 'https://acme.test/forge/api/v1/repos/acme/shop'],
])('the API of %s', (url, kind, api) => expect(apiOf(checkedForge('/shop', url, kind))).toBe(api));

test.each(['http://acme.test/a/b', 'https://me:pass@acme.test/a/b', 'file:///a/b', 'https://acme.test/a'])(
  'no token is kept for %s',
  async (url) => expect(await codeOf(connect(url))).toBe('invalid-input'),
);

test("the owner's run is pushed as one commit of what it changed, and a later turn as a second", async () => {
  const id = await ownersRun(
    `sed -i s/^1$/one/ count.txt; echo detour > detour.txt; git add -A; git commit -qm Detour; rm detour.txt
     echo 'Write to jo@example.org.'`,
  );
  const card = await publish(id, { title: 'Spell one' });
  expect(onForge(`branch --list nuncio-${id}`)).toBe('');
  await approve(card);
  expect(onForge(`diff main nuncio-${id}`)).toBe(card.shows.at(-1).text);
  expect(onForge(`diff --numstat main nuncio-${id}`)).toBe('1\t1\tcount.txt');
  const body = expect.stringContaining('Write to [redacted]');
  expect(github.posts).toEqual([
    { path: '/pulls', title: 'Spell one', body, head: `nuncio-${id}`, base: 'main' },
  ]);
  expect(await codeOf(approve(card))).toBe('already-decided');

  await goOn(id, 'sed -i s/^one$/uno/ count.txt');
  await approve(await publish(id, { title: 'In Spanish' }));
  expect(onForge(`log --format=%s nuncio-${id}`)).toBe('In Spanish\nSpell one\nFirst');
  expect(github.posts).toHaveLength(1);
});

test('links, programs and a folder in the place of a file arrive as they were marked', async () => {
  const script =
    'ln -s /etc/hosts link; echo true > run; chmod +x run; rm cake.txt; mkdir cake.txt; echo a > cake.txt/a';
  const { id, cards } = await triggered(script, pullFrom('acme/shop'));
  // The pull request has changed cake.txt since the event.
  expect(cards).toEqual([]);
  expect(await codeOf(publish(id))).toBe('conflict');
  const card = await publish(id, { base: 'main' });
  expect(card.shows.at(-2).text).toBe(
    'added cake.txt/a\nadded link (check: link)\nadded run (check: executable)',
  );
  await approve(card);
  expect(onForge(`diff main nuncio-${id}`)).toBe(card.shows.at(-1).text);
});

test('a change to work that is not on the forge is refused', async () => {
  expect(await codeOf(publish(await ownersRun('echo more >> unpushed.txt')))).toBe('conflict');
});

test('a card sends nothing while the node is paused, or once the copy, the forge or the branch has changed', async () => {
  const id = await ownersRun('echo a > a.txt');
  const stale = await publish(id);
  await goOn(id, 'echo b > a.txt');
  expect(await codeOf(approve(stale))).toBe('already-decided');
  const card = await publish(id);
  await node.call('pause');
  expect(await codeOf(approve(card))).toBe('paused');
  await node.call('resume');
  await connect(`${github.url}-other`);
  expect(await codeOf(approve(card))).toBe('target-changed');
  await connect();
  onForge(`branch nuncio-${id} cake`);
  expect(await codeOf(approve(card))).toBe('forge-refused');
  expect([onForge(`rev-parse nuncio-${id}`), github.posts]).toEqual([onForge('rev-parse cake'), []]);
  await approve(await publish(id, { title: 'On top' }));
  expect(onForge(`log --format=%s nuncio-${id}`)).toBe('On top\nLater\nCake\nFirst');
});

test('a kill between the push and the pull request repeats nothing, and a new card finishes it', async () => {
  const id = await ownersRun('echo a > a.txt');
  const card = await publish(id, { title: 'Once' });
  const asked = () => github.requests.filter(({ url }) => url.endsWith('/pulls'));
  github.intercept = ({ url }) => url.endsWith('/pulls');
  const approving = codeOf(approve(card));
  await eventually(() => asked().length > 0);
  await node.restart('SIGKILL');
  await approving;
  github.intercept = undefined;
  expect(await codeOf(approve(card))).toBe('already-decided');
  expect((await cardsOf(node)).some(({ summary }) => /^Check whether.*Once/.test(summary))).toBe(true);
  expect(asked()).toHaveLength(1);
  await approve(await publish(id, { title: 'Once' }));
  expect([onForge(`log --format=%s nuncio-${id}`), github.posts.length]).toEqual(['Once\nFirst', 1]);
});

test.each(['/api/', '.git/'])('a redirect from %s is not followed', async (part) => {
  const id = await ownersRun('echo a > a.txt');
  github.intercept = ({ url }, response) =>
    url.includes(part) &&
    response.writeHead(307, { location: '/moved/info/refs?service=git-upload-pack' }).end();
  expect(await codeOf(publish(id))).toBe('forge-refused');
  expect(github.requests.filter(({ url }) => url.includes('moved'))).toEqual([]);
});

test("an issue's run has none of the owner's work or the token, and its push asks though the sandbox is the guard", async () => {
  const script = `ls; tail -1 count.txt; env; cat .git/config; echo a > a.txt`;
  const { id, said, cards } = await triggered(
    script,
    { issue: { number: 3, title: 'A' } },
    { guard: 'sandbox' },
  );
  expect(said[0]).toMatch(/^count.txt\n20\n/);
  expect(said[0]).not.toContain(TOKEN);
  expect(onForge(`branch --list nuncio-${id}`)).toBe('');
  await approve(cards[0]);
  expect(github.posts).toMatchObject([{ title: 'A', body: expect.stringContaining('Closes #3.') }]);
  expect(github.requests.filter(({ url }) => url.includes('payload'))).toEqual([]);
});

test("a pull request's run starts from the commit that the event named, and its changes go to that branch", async () => {
  const { id, said, cards } = await triggered('cat cake.txt; echo a > a.txt', pullFrom('acme/shop'));
  expect(said).toEqual(['cake']);
  await approve(cards[0]);
  expect(github.posts).toMatchObject([{ path: '/pulls', base: 'cake' }]);
  expect(onForge(`log --format=%s nuncio-${id}`)).toBe('Cake\nLater\nCake\nFirst');
});

test("changes to a fork's pull request become a comment, since a push would bring its code in", async () => {
  const { id, cards } = await triggered('echo tart > cake.txt', pullFrom('sam/shop'));
  await approve(cards[0]);
  const body = expect.stringContaining('-cake\n+tart\n```');
  expect(github.posts).toEqual([{ path: '/issues/7/comments', body }]);
  expect(onForge(`branch --list nuncio-${id}`)).toBe('');
  expect((await publish(id)).reason).toContain("the fork's own commits");
});

test("with no forge the head comes from the checkout's own remote, and never is the checkout taken for it", async () => {
  await node.call('forges.remove', { workspace });
  const script = 'cat cake.txt || true; echo a > a.txt';
  expect(await triggered(script, pullFrom('sam/shop'))).toMatchObject({
    state: 'failed',
    note: expect.stringContaining('nuncio forges add'),
  });
  expect((await triggered('ls', pullFrom('sam/shop'), { local: true })).said[0]).toContain('unpushed.txt');
  shell(workspace, `git remote add origin ${github.url.replace('//', '//me:password@')}.git`);
  const { said, cards } = await triggered(script, pullFrom('sam/shop'));
  expect(said).toEqual(['cake']);
  expect((await cardOn(node, cards[0].id)).call.method).toBe('runs.apply');
  expect(github.requests.filter(({ authorization }) => authorization)).toEqual([]);
  await connect();
});

test('where the payload does not tell, the forge is asked about the sender, after the acknowledgement', async () => {
  await activate(node, 'checks', { agent: 'scripted', workspace, prompt: 'Look.', local: true });
  const check = (login) =>
    fromGitHub(node, 'checks', { check_run: {}, repository: { full_name: 'acme/shop' }, sender: { login } });
  github.permissions.tia = { permission: 'read', role_name: 'triage' };
  const held = Promise.withResolvers();
  github.intercept = ({ url }, response) => url.includes('/slow/') && (held.resolve(response) ?? true);
  expect(await check('slow')).toBe('202 accepted');
  const response = await held.promise;
  expect([await check('sam'), await check('tia')]).toEqual(['202 accepted', '202 accepted']);
  response.writeHead(500).end();
  expect((await logOf(node, 'checks')).map(({ reason }) => reason)).toEqual([
    expect.stringContaining('The forge could not say'),
    expect.stringContaining('the association of sam is none'),
    expect.stringContaining('It started run'),
  ]);
});
