import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempDisposableSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../bin/common.js';

/** Runs the audit against a registry on loopback that has an advisory of that severity for each name. */
async function audit(severities, status = 200) {
  const advisories = Object.entries(severities).map(([name, severity], id) => [
    name,
    [{ id: id + 1, severity, title: `A hole in ${name}`, url: `advisory-${id}`, vulnerable_versions: '*' }],
  ]);
  await using registry = createServer((request, response) => {
    const isAsked = request.url === '/-/npm/v1/security/advisories/bulk';
    response.writeHead(isAsked ? status : 404, { 'content-type': 'application/json' });
    response.end(JSON.stringify(isAsked ? Object.fromEntries(advisories) : {}));
  }).listen(0, '127.0.0.1');
  await once(registry, 'listening');
  using home = mkdtempDisposableSync(join(tmpdir(), 'nuncio-audit-home-'));
  const env = {
    PATH: process.env.PATH,
    HOME: home.path,
    npm_config_registry: `http://127.0.0.1:${registry.address().port}`,
    npm_config_update_notifier: 'false',
  };
  return await new Promise((resolve) => {
    execFile(process.execPath, [join(ROOT, 'scripts/audit.js')], { env }, (error, stdout) =>
      resolve({ status: error?.code ?? 0, stdout }),
    );
  });
}

test('a high or critical advisory for a bundled package fails, by its name', async () => {
  const { status, stdout } = await audit({ growl: 'critical', preact: 'high', 'isolated-vm': 'critical' });
  expect(stdout).toContain('high: preact *: A hole in preact');
  expect(stdout).toContain('FAILED: upgrade isolated-vm, preact.');
  expect(status).toBe(1);
});

test('one for a package that only tests use passes, and a milder one is only shown', async () => {
  const { status, stdout } = await audit({ growl: 'critical', vitest: 'critical', zod: 'moderate' });
  expect(stdout).toMatch(/^moderate: zod .*\nNone of the \d+ bundled packages has a high/);
  expect(status).toBe(0);
});

test.each([
  ['refuses the question', 405],
  ['knows of no advisory at all', 200],
])('a registry that %s is not taken for good news', async (_how, answer) => {
  const { status, stdout } = await audit({}, answer);
  expect(stdout).toMatch(/^NOT CHECKED/);
  expect(status).toBe(0);
});
