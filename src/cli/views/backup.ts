import { resolve } from 'node:path';
import type { BACKUP_METHODS } from '../../protocol/catalog/backup.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import { EXIT } from '../invocation.ts';
import { count, say } from '../terminal.ts';
import type { Views } from './view.ts';

const showBackup = ({ file, bytes }: Output<'backup'>): void =>
  say(
    `Wrote ${file}, ${count(bytes, 'byte')}. It opens with today's passphrase, and does not hold the notes.`,
  );

export const backupViews: Views<typeof BACKUP_METHODS> = {
  backup: {
    show: showBackup,
    async run(client, given, invocation) {
      invocation.report(await client.call('backup', { ...given, out: resolve(given.out) }), showBackup);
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
