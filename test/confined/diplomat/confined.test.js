import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bundle } from '../../../scripts/build/build.js';
import { homePaths } from '../../../src/protocol/home.ts';
import { confine } from '../../../src/sandbox/confine.ts';
import { mountsOf, ROLES } from '../../../src/sandbox/roles.ts';
import { startCore, startPeer } from './support.js';

const hello = Buffer.from('hello');

test('bundled and confined, the Diplomat serves TLS and Noise, and exits when the link closes', async () => {
  const core = await startCore({ folder: 'home/run/link' });
  const home = homePaths(join(dirname(core.socketPath), '../..'));
  const [vault, bundles] = ['vault', 'bundles'].map((name) => join(home.root, '..', name));
  mkdirSync(vault);
  await bundle({ diplomat: 'src/confined/diplomat/main.ts' }, bundles);
  writeFileSync(join(bundles, 'package.json'), '{"type":"module"}');
  const run = new AbortController();
  onTestFinished(() => run.abort());
  const { ended } = await confine({
    role: 'diplomat',
    places: { home, vault },
    mounts: mountsOf('diplomat', { home, vault }),
    readyLine: ROLES.diplomat.readyLine,
    bundle: join(bundles, 'diplomat.js'),
    bundleArguments: [],
    onOutput: () => {},
    signal: run.signal,
  });
  await core.link.ready();
  const peers = await Promise.all(['tls', 'noise'].map((encryption) => startPeer({ encryption })));
  for (const peer of peers) expect(await peer.request(core.address, hello)).toEqual({ payload: hello });
  await core.link.close();
  await ended;
  await expect(peers[0].request(core.address, hello)).rejects.toMatchObject({ code: 'ECONNREFUSED' });
});
