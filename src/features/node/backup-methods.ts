import { provenKey, type Handlers } from '../../gate/call.ts';
import type { Parts } from '../../gate/parts.ts';
import type { BACKUP_METHODS } from '../../protocol/catalog/backup.ts';
import { archiveAudit } from '../../store/audit-chain.ts';
import { backUp } from './back-up.ts';

export const backupHandlers: Handlers<Parts, typeof BACKUP_METHODS> = {
  backup: async (core, { out, force = false }, caller) => ({
    file: out,
    ...(await backUp(core, provenKey(caller), out, force)),
  }),
  'audit.archive': async ({ store, identity, home }, { keep }) => ({
    files: await archiveAudit(store.audit, identity, home.archive, keep),
  }),
};
