import { accessSync, constants } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { changeVault } from '../features/sharing/documents/vault-folder.ts';
import { walkVault } from '../features/sharing/documents/walk.ts';
import { holdsNode } from '../features/node/scratch.ts';
import { ordersFolderOf } from '../protocol/containers.ts';
import { NuncioError } from '../protocol/errors.ts';
import { type Home, INSIDE } from '../protocol/home.ts';
import { parse } from '../protocol/parse.ts';
import { SETTINGS } from '../protocol/settings.ts';
import { canWrite } from '../sandbox/probe.ts';
import { ROLE_NAMES } from '../sandbox/roles.ts';
import type { Store } from '../store/store.ts';
import { isLocked } from './home-lock.ts';
import { openCore } from './open.ts';

const POLL_MS = 250;

const NO_ANNOUNCED_ADDRESS =
  'Invites carry no address that leads into the container. Set one: docker compose exec core nuncio config set network.announce /dns4/HOST/tcp/4747';

const deployment = z.object({
  NUNCIO_PEERS_LISTEN: SETTINGS['network.listen'].unwrap().element,
  NUNCIO_CONSOLE_LISTEN: SETTINGS['console.listen'],
  NUNCIO_NOTES: z.string(),
});

function requireWritable(folder: string): void {
  if (canWrite(folder)) return;
  throw new NuncioError(
    'unusable-home',
    `Cannot write in ${folder}: mount a volume there, or give the folder that is mounted there to the container's user with "sudo chown -R ${process.getuid?.()} FOLDER".`,
  );
}

function requireReadableNotes(): void {
  try {
    accessSync(INSIDE.vault, constants.R_OK | constants.X_OK);
  } catch {
    const user = process.getuid?.();
    throw new NuncioError(
      'unusable-vault',
      `User ${user} cannot read the folder that NUNCIO_NOTES names.`,
      `Allow it: setfacl -R -m u:${user}:rX,d:u:${user}:rX FOLDER`,
    );
  }
}

async function awaitOwner(home: Home): Promise<void> {
  const isMade = (): boolean => holdsNode(home);
  if (isMade()) return;
  console.error(
    'There is no node yet. Give it a name and a passphrase, and it starts by itself:\n' +
      '  docker compose exec core nuncio init --name NAME',
  );
  // Starting while "init" holds the lock would fail, and end the container with "init" inside it.
  while (!isMade() || isLocked(home)) await sleep(POLL_MS);
}

/** Published ports lead to fixed listeners, so the Compose file has the last word on those. */
async function followDeployment(store: Store): Promise<void> {
  const { settings, facts } = store;
  const given = parse(deployment, process.env, 'invalid-input');
  if (settings.get('vault') !== INSIDE.vault)
    throw new NuncioError(
      'unusable-vault',
      `The vault is set to ${settings.get('vault')}, but containers have the notes at ${INSIDE.vault}.`,
      `docker compose run --rm core nuncio config set vault ${INSIDE.vault}`,
    );
  settings.set('network.listen', [given.NUNCIO_PEERS_LISTEN]);
  settings.set('console.listen', given.NUNCIO_CONSOLE_LISTEN);
  const hasMoved = (facts.get('mountedNotes') ?? given.NUNCIO_NOTES) !== given.NUNCIO_NOTES;
  if (hasMoved && !changeVault(store, await walkVault(INSIDE.vault)))
    console.error('NUNCIO_NOTES now holds other notes, so the labels that share were dropped.');
  facts.set('mountedNotes', given.NUNCIO_NOTES);
  if (settings.get('network.announce').length === 0) console.error(NO_ANNOUNCED_ADDRESS);
}

/** What the Core's container does before the node starts. The first time, it waits for the owner. */
export async function prepareContainer(home: Home): Promise<void> {
  for (const folder of [home.root, dirname(INSIDE.linkSocket), ...ROLE_NAMES.map(ordersFolderOf)])
    requireWritable(folder);
  requireReadableNotes();
  await awaitOwner(home);
  const { core, close } = openCore(home);
  try {
    await followDeployment(core.store);
  } finally {
    close();
  }
}

/** A start may wait long for the owner or for other containers, and must not hold up the engine's stop. */
export function exitOnStopSignal(): Disposable {
  const exit = (): never => process.exit(0);
  process.on('SIGTERM', exit);
  return { [Symbol.dispose]: () => void process.off('SIGTERM', exit) };
}
