import { mkdtempDisposableSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { holdsNode } from '../features/node/scratch.ts';
import { checkedVault } from '../features/sharing/documents/vault-folder.ts';
import { examineModels } from '../features/sharing/models/report.ts';
import type { Output } from '../protocol/catalog/catalog.ts';
import { IN_CONTAINERS } from '../protocol/containers.ts';
import { NuncioError } from '../protocol/errors.ts';
import type { Home } from '../protocol/home.ts';
import { SECOND } from '../protocol/time.ts';
import { logsHint } from '../sandbox/containers/confine.ts';
import { type Finding, diagnose } from '../sandbox/diagnose.ts';
import { type Role, ROLES } from '../sandbox/roles.ts';
import { connectToSocket } from '../system/control-client.ts';
import { storedSettings, vaultAt } from './open.ts';
import { reachFinding } from './reach.ts';

const STATUS_MS = 15 * SECOND;

function findingOf({ role, state }: { role: string; state: string }): Finding {
  const name = `${role} container`;
  if (state === 'restarting') return { name, ok: false, detail: 'it is not running', fix: logsHint(role) };
  const lacks = `${ROLES[role as Role].network ? '' : 'network, '}privileges or another role's mounts`;
  return {
    name,
    ok: true,
    detail: `it ${state === 'resting' ? 'rests' : 'runs'}, and its probe at the start found no ${lacks}`,
  };
}

/** A node that hangs must not hang the check that is run because of it. */
async function statusOf(home: Home): Promise<Output<'status'> | undefined> {
  const client = await connectToSocket(home.controlSocket).catch(() => undefined);
  if (!client) return undefined;
  const silence = sleep(STATUS_MS, undefined, { ref: false });
  return Promise.race([client.call('status', {}).catch(() => undefined), silence]).finally(() =>
    client.close(),
  );
}

/** Only the running Core hears from the other containers, so it is asked. */
async function diagnoseContainers(home: Home): Promise<Finding[]> {
  const status = await statusOf(home);
  if (!status) {
    const detail = 'the node is not running, so no container has been probed';
    return [{ name: 'containers', ok: false, detail, fix: 'See "docker compose logs core".' }];
  }
  return status.processes.filter(({ role }) => role !== 'core').map(findingOf);
}

function permissions({ root }: Home): Finding {
  const ok = (statSync(root).mode & 0o077) === 0;
  return {
    name: 'home',
    ok,
    detail: `${root} is ${ok ? 'closed' : 'open'} to other users`,
    ...(!ok && { fix: `chmod 700 ${root}` }),
  };
}

function outsideServer(url: string): Finding {
  const detail = `the server at ${url} is outside the sandbox: it reads questions and passages, and Nuncio cannot limit what it does with them`;
  return { name: 'model', ok: true, detail };
}

/** Before there is a node, the sandboxes are tried on an empty folder. */
async function examineMachine(home: Home): Promise<Finding[]> {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'nuncio-doctor-'));
  const absent = {
    name: 'home',
    ok: true,
    detail: `there is no node in ${home.root} yet, so only this machine was checked`,
  };
  return [absent, ...(await diagnose({ home, vault: folder.path }))];
}

/** Checks the node's files, then each sandbox. It takes no lock, so it works beside a running node. */
export async function examine(home: Home): Promise<Finding[]> {
  if (!holdsNode(home)) return IN_CONTAINERS ? diagnoseContainers(home) : examineMachine(home);
  try {
    const settings = storedSettings(home);
    const vault = checkedVault(home, vaultAt(home, settings.vault));
    return [
      permissions(home),
      { name: 'key, store and vault', ok: true, detail: `the vault is ${vault}` },
      ...(await (IN_CONTAINERS
        ? diagnoseContainers(home)
        : diagnose({ home, vault }, settings['model.file']))),
      await examineModels(home, settings['search.by'] === 'meaning'),
      ...(settings['model.url'] ? [outsideServer(settings['model.url'])] : []),
      reachFinding((await statusOf(home))?.reach),
    ];
  } catch (error) {
    if (!(error instanceof NuncioError)) throw error;
    return [{ name: 'key, store and vault', ok: false, detail: error.message, fix: error.hint }];
  }
}
