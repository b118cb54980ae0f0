// Checks the packages in dist/ for advisories. All are development dependencies, so `npm audit --omit=dev` sees none.
import { spawnSync } from 'node:child_process';
import { mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BUNDLED_PACKAGES } from './build/packages.js';

/** It has a critical advisory, so a registry that reports none for it knows of none. It is never installed. */
const CONTROL = { name: 'growl', version: '1.9.2' };

/** npm's report on a project of just these packages. Aliases let one name stand there in several versions. */
function npmAudit(packages) {
  using project = mkdtempDisposableSync(join(tmpdir(), 'nuncio-audit-'));
  const write = (name, value) => writeFileSync(join(project.path, name), JSON.stringify(value));
  const dependencies = {};
  const locked = { '': { dependencies } };
  for (const [index, { name, version }] of packages.entries()) {
    dependencies[`bundled-${index}`] = `npm:${name}@${version}`;
    locked[`node_modules/bundled-${index}`] = { name, version };
  }
  write('package.json', { dependencies });
  write('package-lock.json', { lockfileVersion: 3, packages: locked });
  const words = ['audit', '--json', '--package-lock-only', '--prefix', project.path];
  const { stdout, stderr, error } = spawnSync('npm', words, { encoding: 'utf8' });
  if (error || !stdout) throw error ?? new Error(`npm audit failed: ${stderr}`);
  return JSON.parse(stdout);
}

const bundled = JSON.parse(readFileSync(BUNDLED_PACKAGES, 'utf8'));
const { vulnerabilities = {}, message } = npmAudit([...bundled, CONTROL]);
const advisories = Object.values(vulnerabilities)
  .filter(({ name }) => bundled.some((each) => each.name === name))
  .flatMap(({ via }) => via);
const grave = advisories.filter(({ severity }) => severity === 'high' || severity === 'critical');

for (const { severity, name, range, title, url } of advisories)
  console.log(`${severity}: ${name} ${range}: ${title} ${url}`);
if (grave.length > 0) {
  console.log(`FAILED: upgrade ${[...new Set(grave.map(({ name }) => name))].join(', ')}.`);
  process.exitCode = 1;
} else if (vulnerabilities[CONTROL.name]) {
  console.log(`None of the ${bundled.length} bundled packages has a high or critical advisory.`);
} else {
  console.log(`NOT CHECKED: npm got no advisories from its registry${message ? ` (${message})` : ''}.`);
  console.log(
    `Nothing is known about the ${bundled.length} bundled packages. Run this with a registry that has them.`,
  );
}
