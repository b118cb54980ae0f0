import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { launchBrowser, openConsole, consoleToken, seriousAxeFindings } from '../../support/browser.js';
import { TestNode } from '../../support/node.js';

const MARKER = 'zanzibar';
const PATIENT = { timeout: 30_000 };
let node, cookie;

beforeAll(async () => {
  node = await TestNode.start({ files: { [`${MARKER}.md`]: `The ferry to ${MARKER} leaves at nine.` } });
  const granted = await fetch(`${node.status.consoleUrl}/queues-pass`, {
    method: 'POST',
    headers: { authorization: `Bearer ${await consoleToken(node)}`, origin: node.status.consoleUrl },
  });
  cookie = granted.headers.get('set-cookie').split(';')[0];
});
afterAll(() => node?.remove());

const request = (path, options) =>
  fetch(`${node.status.consoleUrl}/queues/${path}`, { headers: { cookie }, ...options });
const ask = () => node.ask('self', `When does the ferry to ${MARKER} leave?`);

async function jobsOf(name, status) {
  const { queues } = await (
    await request(`api/queues?activeQueue=${name}&status=${status}&jobsPerPage=100`)
  ).json();
  return queues.find((queue) => queue.name === name).jobs;
}

async function everyReply() {
  const paths = ['redis/stats', 'job-schedulers'];
  for (const name of ['vault', 'brain', 'tools']) {
    const ofQueue = ['metrics', 'default-job-options', 'workers', 'rate-limit', 'job-data-schema'];
    const ofJobs = (await jobsOf(name, 'latest')).flatMap(({ id }) => [id, `${id}/logs`, `${id}/flow`]);
    paths.push(
      `queues?activeQueue=${name}`,
      ...[...ofQueue, ...ofJobs].map((each) => `queues/${name}/${each}`),
    );
  }
  const replies = await Promise.all(paths.map((path) => request(`api/${path}`)));
  const refused = paths.filter((_, index) => !replies[index].ok);
  expect(refused).toEqual(paths.filter((path) => /(stats|workers)$/.test(path)));
  return (await Promise.all(replies.map((reply) => reply.text()))).join('\n');
}

/** A worker is the last of a line of sandbox processes. */
function innermost(pid) {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim();
  return children ? innermost(Number(children.split(' ')[0])) : pid;
}

test.each(['', 'api/queues', 'static/images/logo.svg'])('/queues/%s needs the pass', async (path) => {
  expect((await (await request(path, { headers: {} })).json()).error.code).toBe('signed-out');
  expect((await request(path)).status).toBe(200);
});

test('no reply holds text of a job, in flight or finished', async () => {
  const brain = innermost(await node.pidOf('brain'));
  process.kill(brain, 'SIGSTOP');
  const asked = ask();
  try {
    await vi.waitFor(
      async () => expect(await jobsOf('brain', 'active')).toMatchObject([{ name: 'pick' }]),
      PATIENT,
    );
    expect(await everyReply()).not.toContain(MARKER);
  } finally {
    process.kill(brain, 'SIGCONT');
  }
  expect((await asked).answer).toContain(MARKER);
  expect(await jobsOf('brain', 'completed')).toMatchObject([{ name: 'pick', data: { calls: 1 } }]);
  expect(await everyReply()).not.toContain(MARKER);
});

test('every write is refused', async () => {
  const before = await jobsOf('vault', 'completed');
  for (const [method, path] of [
    ['PUT', 'pause'],
    ['PUT', 'vault/pause'],
    ['PUT', 'vault/clean/completed'],
    ['POST', 'vault/add'],
    ['PATCH', `vault/${before[0].id}/update-data`],
  ]) {
    const reply = await request(`api/queues/${path}`, {
      method,
      headers: { cookie, origin: node.status.consoleUrl },
    });
    expect((await reply.json()).error.code).toBe('not-found');
  }
  expect(await jobsOf('vault', 'completed')).toEqual(expect.arrayContaining(before));
});

test('the history outlives Valkey, and goes on', async () => {
  const before = await jobsOf('brain', 'completed');
  const pid = await node.pidOf('valkey');
  process.kill(pid, 'SIGKILL');
  await vi.waitFor(async () => expect([pid, null]).not.toContain(await node.pidOf('valkey')), PATIENT);
  await vi.waitFor(async () => expect((await ask()).answer).toContain('nine'), { ...PATIENT, interval: 300 });
  const after = await jobsOf('brain', 'completed');
  expect(after).toEqual(expect.arrayContaining(before));
  expect(after.length).toBeGreaterThan(before.length);
});

test('it opens from the console, stays on this host, and cannot call the console', async () => {
  await using browser = await launchBrowser();
  const { page, foreignRequests, errors } = await openConsole(browser, node);
  await page.getByRole('button', { name: 'Queues' }).click();
  await page.getByRole('link', { name: 'vault' }).first().waitFor();
  await expect.poll(() => seriousAxeFindings(page), PATIENT).toEqual([]);
  await page.goto(`${node.status.consoleUrl}/queues/queue/vault?status=completed`);
  await page.getByText('search', { exact: true }).first().waitFor();
  await expect.poll(() => seriousAxeFindings(page), PATIENT).toEqual([]);
  expect({ foreignRequests, errors }).toEqual({ foreignRequests: [], errors: [] });
  const reaches = (path) =>
    page.evaluate(
      (url) =>
        fetch(url).then(
          () => true,
          () => false,
        ),
      path,
    );
  expect([await reaches('/queues/api/queues'), await reaches('/rpc')]).toEqual([true, false]);
});
