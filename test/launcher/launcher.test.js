import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync, statSync, symlinkSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../bin/common.js';
import { eventually, isAlive } from '../sandbox/support.js';
import { makeCheckout } from './support.js';

const CLI = `
import 'node:sqlite';
const [command, ...rest] = process.argv.slice(2);
if (command === 'wait') {
  process.on('SIGTERM', () => process.exit(7));
  setInterval(() => {}, 1000);
}
if (command === 'fail') process.exitCode = 3;
process.emitWarning('early', 'ExperimentalWarning');
console.log(JSON.stringify({ pid: process.pid, rest, cwd: process.cwd(), path: process.env.PATH }));
`;

/** Records its arguments, and "installs" a node that runs the real one. */
const MICROMAMBA = `#!${process.execPath}
const { appendFileSync, mkdirSync, writeFileSync } = process.getBuiltinModule('node:fs');
const prefix = process.argv[process.argv.indexOf('--prefix') + 1];
appendFileSync(process.env.HOME + '/fetches', process.argv.slice(2).join(' ') + '\\n');
mkdirSync(prefix + '/bin', { recursive: true });
for (const name of ['node', 'bwrap', 'valkey-server']) {
  writeFileSync(prefix + '/bin/' + name, '#!/bin/sh\\nexec "${process.execPath}" "$@"', { mode: 0o755 });
}
`;

const AS_NODE_20 = [
  '--import',
  'data:text/javascript,Object.defineProperty(process.versions,"node",{value:"20.20.2"})',
];
const INSTALLED = { bwrap: '', 'valkey-server': '' };

/** A machine whose PATH holds only node and `programs`. */
function machine(programs, nodeFlags = []) {
  const onPath = Object.entries(programs).map(([name, script]) => [`path/${name}`, script]);
  const { root, write } = makeCheckout({ 'src/cli/main.ts': CLI, ...Object.fromEntries(onPath) });
  mkdirSync(join(root, 'path'), { recursive: true });
  symlinkSync(process.execPath, join(root, 'path/node'));
  const env = { PATH: join(root, 'path'), HOME: root };
  const start = (args, script = 'bin/nuncio.js', variables = {}) => {
    const child = spawn(process.execPath, [...nodeFlags, script, ...args], {
      cwd: root,
      env: { ...env, ...variables },
    });
    onTestFinished(() => child.kill('SIGKILL'));
    return child;
  };
  const run = async (...parameters) => {
    const child = start(...parameters);
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'exit'),
    ]);
    return { stdout, stderr, status };
  };
  const fetches = () => readFileSync(join(root, 'fetches'), 'utf8').trim().split('\n');
  return { root, write, start, run, fetches };
}

describe('the toolchain', () => {
  test("is the system's where it has one, and nothing is said", async () => {
    const { stdout, stderr, status } = await machine(INSTALLED).run(['fail', 'two words']);
    expect({ stderr, status }).toEqual({ stderr: '', status: 3 });
    expect(JSON.parse(stdout).rest).toEqual(['two words']);
  });

  test('is fetched once, pinned, by launches that start together', async () => {
    const { root, run, fetches } = machine({ micromamba: MICROMAMBA }, AS_NODE_20);
    const results = await Promise.all([run(['fail']), run(['fail']), run(['fail'])]);
    expect(results.map(({ status }) => status)).toEqual([3, 3, 3]);
    expect(results.filter(({ stderr }) => stderr.includes('fetching nodejs=24.16.0'))).toHaveLength(1);
    expect(JSON.parse(results[0].stdout).path).toContain(join(root, '.cache/nuncio/toolchain'));
    expect((await run([])).stderr).toBe('');
    expect(fetches()).toEqual([
      expect.stringMatching(/conda-forge nodejs=24.16.0 valkey-server=9.1.0 bubblewrap=0.11.1$/),
    ]);
  });

  test.each([
    ['7.0.15', /conda-forge bubblewrap=0.11.1$/],
    ['6.0.16', /conda-forge valkey-server=9.1.0 bubblewrap=0.11.1$/],
  ])('takes only what a system with Redis %s lacks', async (version, wanted) => {
    const { run, fetches } = machine({
      micromamba: MICROMAMBA,
      'redis-server': `#!/bin/sh\necho Redis server v=${version}`,
    });
    await run([]);
    expect(fetches()).toEqual([expect.stringMatching(wanted)]);
  });

  test.each([
    [{}, 'has no micromamba'],
    [{ micromamba: '#!/bin/sh\nexit 1' }, 'micromamba could not fetch'],
  ])('that cannot be fetched is named with the commands that install it', async (programs, cause) => {
    const { stdout, stderr, status } = await machine(programs, AS_NODE_20).run([]);
    expect({ stdout, status }).toEqual({ stdout: '', status: 1 });
    expect(stderr).toContain(cause);
    expect(stderr).toContain('nvm install 24');
    expect(stderr).toContain('sudo apt-get install redis-server bubblewrap');
  });

  test('that lacks only bubblewrap still runs the command, so that doctor can', async () => {
    const { stderr, status } = await machine({ 'valkey-server': '' }).run([]);
    expect(stderr).toContain('sudo apt-get install bubblewrap\n');
    expect(status).toBe(0);
  });
});

test.each([
  ['SIGTERM', [7, null]],
  ['SIGINT', [null, 'SIGINT']],
  ['SIGKILL', [null, 'SIGKILL']],
])('%s to a launcher on Node 20 reaches the command', async (signal, ending) => {
  const launcher = machine({ micromamba: MICROMAMBA }, AS_NODE_20).start(['wait']);
  const { pid } = JSON.parse((await once(launcher.stdout, 'data'))[0]);
  expect(pid).not.toBe(launcher.pid);
  launcher.kill(signal);
  expect(await once(launcher, 'exit')).toEqual(ending);
  await eventually(() => expect(isAlive(pid)).toBe(false));
});

test('an installed package runs without sources, build code or packages', async () => {
  const { root, run } = machine(INSTALLED);
  await run([]);
  for (const name of ['src', 'scripts', 'node_modules', 'package-lock.json'])
    rmSync(join(root, name), { recursive: true });
  const { stdout, stderr } = await run(['help', 'me']);
  expect(stderr).toBe('');
  expect(JSON.parse(stdout).rest).toEqual(['me']);
});

describe('a checkout', () => {
  test('is bundled again only when a source changes, and never runs a stale bundle', async () => {
    const { root, write, run } = machine(INSTALLED);
    const built = () => statSync(join(root, 'dist/cli.js')).mtimeMs;
    await run([]);
    const first = built();
    await run([]);
    expect(built()).toBe(first);
    write('src/cli/main.ts', 'console.log("changed");');
    expect((await run([])).stdout).toBe('changed\n');
    write('src/cli/main.ts', 'not a program');
    expect(await run([])).toMatchObject({
      stdout: '',
      status: 1,
      stderr: expect.stringContaining('could not be bundled'),
    });
  });

  test('without its packages gets them from npm ci, off standard output', async () => {
    const npm = `#!/bin/sh\necho "npm $1 ran"\n/bin/ln -s "${join(ROOT, 'node_modules')}" node_modules`;
    const { root, run } = machine({ ...INSTALLED, npm });
    unlinkSync(join(root, 'node_modules'));
    const { stdout, stderr } = await run(['help', 'me']);
    expect(stderr).toBe('nuncio: installing dependencies with npm ci\nnpm ci ran\n');
    expect(JSON.parse(stdout).rest).toEqual(['me']);
  });

  test('runs the demo where the user typed it, with their arguments', async () => {
    const { root, run } = machine(INSTALLED);
    const typedIn = join(root, 'elsewhere');
    mkdirSync(typedIn);
    const { stdout } = await run(['demo', '--vault', '../notes'], 'scripts/run.js', { INIT_CWD: typedIn });
    expect(JSON.parse(stdout)).toMatchObject({ cwd: typedIn, rest: ['--vault', '../notes'] });
  });
});
