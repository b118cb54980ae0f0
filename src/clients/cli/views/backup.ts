import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { BACKUP_METHODS } from '../../../protocol/catalog/backup.ts';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { EXIT } from '../invocation.ts';
import { count, say } from '../terminal.ts';
import type { Views } from './view.ts';

const showBackup = ({ file, bytes }: Output<'backup'>): void =>
  say(
    `Wrote ${file}, ${count(bytes, 'byte')}. It opens with today's passphrase, and does not hold the notes.`,
  );

/** A service has a /tmp of its own, which is emptied when it stops. */
function requireInSight({ file, bytes }: Output<'backup'>): void {
  if (statSync(file, { throwIfNoEntry: false })?.size === bytes) return;
  throw new NuncioError(
    'unusable-output',
    `The node wrote ${file} where only it can see it, and it may not last there.`,
    "Name a file in the node's folder, and copy it from there.",
  );
}

export const backupViews: Views<typeof BACKUP_METHODS> = {
  backup: {
    show: showBackup,
    async run(client, given, invocation) {
      const written = await client.call('backup', { ...given, out: resolve(given.out) });
      requireInSight(written);
      invocation.report(written, showBackup);
      return EXIT.done;
    },
  },
  'audit.archive': {
    show({ files }) {
      if (files.length === 0) say('There is nothing to archive.');
      for (const file of files) say(`Wrote ${file}`);
    },
  },
};
