import { backUp } from '../../backup/back-up.ts';
import type { BACKUP_METHODS } from '../../protocol/catalog/backup.ts';
import { archiveAudit } from '../../store/audit-archive.ts';
import { provenKey, type Handlers } from '../call.ts';

export const backupHandlers: Handlers<typeof BACKUP_METHODS> = {
  backup: async (core, { out, force = false }, caller) => ({
    file: out,
    ...(await backUp(core, provenKey(caller), out, force)),
  }),
  'audit.archive': async ({ store, identity, home }, { keep }) => ({
    files: await archiveAudit(store.audit, identity, home.archive, keep),
  }),
};
