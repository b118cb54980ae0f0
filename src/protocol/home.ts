import { join, resolve } from 'node:path';

export const DEFAULT_VAULT = 'shared_vault';

/** Where everything lives in a node's data folder. */
export function homePaths(folder: string) {
  const root = resolve(folder);
  return {
    root,
    key: join(root, 'identity.json'),
    store: join(root, 'store.sqlite'),
    secrets: join(root, 'secrets'),
    log: join(root, 'nuncio.log'),
    archive: join(root, 'archive'),
    lock: join(root, 'lock'),
    defaultVault: join(root, DEFAULT_VAULT),
    /** The Vault's own folder, the only one that it can write. */
    index: join(root, 'index'),
    /** Sockets and settings of the running processes. Nothing here outlasts a run. */
    run: join(root, 'run'),
    controlSocket: join(root, 'run', 'control.sock'),
    linkSocket: join(root, 'run', 'link', 'core.sock'),
  };
}
export type Home = ReturnType<typeof homePaths>;

/** Where a confined process finds its mounts. */
export const INSIDE = {
  vault: '/vault',
  index: '/index',
  /** Holds embed/ and rerank/. */
  models: '/models',
  linkSocket: '/run/link/core.sock',
} as const;
