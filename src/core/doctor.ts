import { existsSync, mkdtempDisposableSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { checkedVault } from '../library/vault-folder.ts';
import { examineModels } from '../models/examine.ts';
import { NuncioError } from '../protocol/errors.ts';
import type { Home } from '../protocol/home.ts';
import { IN_CONTAINERS } from '../sandbox/containers/orders.ts';
import { diagnose, type Finding } from '../sandbox/diagnose.ts';
import { diagnoseContainers } from './container-doctor.ts';
import { storedSettings, vaultAt } from './open.ts';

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
  if (!existsSync(home.key) && !existsSync(home.store))
    return IN_CONTAINERS ? diagnoseContainers(home) : examineMachine(home);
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
    ];
  } catch (error) {
    if (!(error instanceof NuncioError)) throw error;
    return [{ name: 'key, store and vault', ok: false, detail: error.message, fix: error.hint }];
  }
}
