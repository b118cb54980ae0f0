import { once } from 'node:events';
import { join } from 'node:path';
import type { Client } from '../../../system/control-client.ts';
import { newId } from '../../../system/random-id.ts';
import { startInBackground } from '../background.ts';
import { Credentials, Invocation } from '../invocation.ts';
import { loadCore } from '../offline.ts';

export interface DemoNode {
  name: string;
  client: Client;
}

/** A real node in a throwaway folder, on loopback. It stops with `cleanup`, or when this process ends. */
export async function startDemoNode(
  cleanup: AsyncDisposableStack,
  folder: string,
  name: string,
  vault?: string,
): Promise<DemoNode> {
  const passphrase = newId(16);
  const invocation = new Invocation({ home: join(folder, name) }, new Credentials(passphrase));
  await (await loadCore()).initNode(invocation.home, { name, vault, passphrase, models: false });
  const offline = await invocation.connect({ worksOffline: true });
  await offline.call('config.set', { key: 'network.listen', value: ['/ip4/127.0.0.1/tcp/0'] });
  invocation.disconnect();
  const { child } = await startInBackground(invocation.home, 'attached');
  const ended = once(child, 'exit');
  cleanup.defer(async () => {
    invocation.disconnect();
    child.kill();
    await ended;
  });
  return { name, client: await invocation.connect() };
}
