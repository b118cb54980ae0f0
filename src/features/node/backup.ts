import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { provenKey, type Handlers } from '../../gate/call.ts';
import type { Parts } from '../../gate/parts.ts';
import type { Targets } from '../../protocol/catalog/method.ts';
import type { BACKUP_METHODS } from '../../protocol/catalog/node.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { archiveAudit } from '../../store/audit-chain.ts';
import { newLock } from './backup-file.ts';
import { checkedFolder } from './backup-folder.ts';
import type { Backups } from './backups.ts';

type Needs = Parts & { backups: Backups };

export const backupHandlers: Handlers<Needs, typeof BACKUP_METHODS> = {
  async backup({ backups, identity }, { out, force = false }, caller) {
    const ownerKey = provenKey(caller);
    const existing = lstatSync(out, { throwIfNoEntry: false });
    if (existing && !(force && existing.isFile()))
      throw new NuncioError(
        'unusable-output',
        `${out} already exists.`,
        'Name another file, or choose to replace it (--force).',
      );
    return backups.writeTo(out, await newLock(identity, ownerKey));
  },

  'backups.status': ({ backups }) => backups.status(),

  async 'backups.schedule'({ backups, identity, documents }, { folder, every, keep }, caller) {
    const lock = await newLock(identity, provenKey(caller));
    await backups.start({ ...(await checkedFolder(folder, documents.root)), every, keep, lock });
    return backups.status();
  },

  async 'backups.now'({ backups }) {
    await backups.makeNow();
    return backups.status();
  },

  'backups.off'({ store }) {
    store.facts.set('backupSchedule', null);
    return {};
  },

  'audit.archive': async ({ store, identity, home }, { keep }) => ({
    files: await archiveAudit(store.audit, identity, home.archive, keep),
  }),
};

export const backupTargets = {
  // A link that is moved meanwhile must not send the file elsewhere.
  'output-file': (_core, { out }: { out: string }) => {
    const real = existsSync(dirname(out)) ? join(realpathSync(dirname(out)), basename(out)) : out;
    return { shown: `${real} ${existsSync(real) ? 'exists already' : 'would be a new file'}.` };
  },
} satisfies Targets<Parts>;
