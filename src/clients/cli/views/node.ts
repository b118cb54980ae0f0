import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { Arguments, Output } from '../../../protocol/catalog/catalog.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import type { Views } from '../define.ts';
import { EXIT } from '../invocation.ts';
import { promptTwice, readSecret, readUserFile } from '../prompts.ts';
import { count, localTime, say, styled, table, sayLines } from '../terminal.ts';

const spell = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

export function showStatus(status: Output<'status'>): void {
  say(styled('bold', status.name), ` is ${status.isPaused ? 'paused' : 'up'}, with id ${status.id}`);
  for (const address of status.addresses) say(`  listening  ${address}`);
  if (status.consoleUrl) say(`  console    ${status.consoleUrl}`);
  if (status.guestUrl) say(`  guests     ${status.guestUrl}`);
  if (status.webhookUrl) say(`  webhooks   ${status.webhookUrl}`);
  say(`  processes  ${status.processes.map(({ role, pid, state }) => `${role} ${pid ?? state}`).join(', ')}`);
  say(`  search     by ${status.search.by}${status.search.reason ? `. ${status.search.reason}` : ''}`);
  for (const trouble of status.degraded) say(styled('yellow', `  degraded   ${trouble}`));
  if (status.restoredFrom)
    say(
      styled(
        'yellow',
        `Restored from a backup of ${localTime(status.restoredFrom)}. Later revocations are missing: check, then "nuncio resume".`,
      ),
    );
  if (status.isIndexing)
    say('The vault is being indexed, and answers come from what is done: nuncio vault status --wait');
  if (status.waitingCards > 0)
    say(styled('yellow', `${count(status.waitingCards, 'card')} waiting: nuncio inbox`));
}

/** A service has a /tmp of its own, which is emptied when it stops. */
function inSight(written: Output<'backup'>): Output<'backup'> {
  const { file, bytes } = written;
  if (statSync(file, { throwIfNoEntry: false })?.size === bytes) return written;
  throw new NuncioError(
    'unusable-output',
    `The node wrote ${file} where only it can see it, and it may not last there.`,
    "Name a file in the node's folder, and copy it from there.",
  );
}

function showBackups({ schedule, kept, last, failure }: Output<'backups.status'>): void {
  if (schedule)
    say(
      `A backup goes to ${schedule.folder} every ${schedule.every}, and ${schedule.keep} are kept. Next: ${localTime(schedule.next)}.`,
    );
  else say('No backups are scheduled. To choose a folder for them: nuncio backups schedule DIR');
  const shown = schedule || !last ? kept : [last];
  if (shown.length > 0)
    table(
      ['MADE', 'BYTES', 'FILE', ''],
      shown.map(({ created, bytes, file, isOutdated }) => [
        localTime(created),
        String(bytes),
        file,
        isOutdated ? 'earlier key or passphrase' : '',
      ]),
    );
  if (failure) say(styled('red', `The last try failed: ${failure.message} ${failure.hint ?? ''}`));
}

const NEW_BACKUP = 'Scheduled backups make a new one by themselves. Otherwise: nuncio backup FILE';

export interface ServerFiles {
  urlFile?: string;
  caFile?: string;
}

export function addServerOptions(command: Command): void {
  command
    .option('--url-file <file>', 'A file that holds the rediss:// URL. Default: ask, or read standard input.')
    .option('--ca-file <file>', "The only certificate authority to trust, as PEM. Default: Node's own list.");
}

export async function readServer({ urlFile, caFile }: ServerFiles): Promise<Arguments<'queue.use'>> {
  return {
    url: urlFile ? readUserFile(urlFile, 'the URL file') : await readSecret("queue server's URL"),
    ...(caFile ? { authority: readUserFile(caFile, 'the CA file') } : {}),
  };
}

function showQueue({ server, trouble, workers, answered, takenBack }: Output<'queue.status'>): void {
  if (!server) return say('Every job stays on this machine.');
  say(`The Brain's jobs go to ${server}: ${answered} calls answered there, ${takenBack} taken back.`);
  for (const { id, jobs } of workers) say(`  worker ${id}  ${jobs} jobs`);
  if (trouble) say(`Not in use now. ${trouble}`);
}

export const nodeViews: Views = {
  status: { show: showStatus, isAnonymous: true },
  down: {
    show: () => say('The node has stopped.'),
    async call(client) {
      await client.call('down', {});
      await client.closed;
      return { stopped: true } as never;
    },
  },
  pause: {
    show: () => say('Paused: nothing leaves and nothing runs until "nuncio resume".'),
    isAnonymous: true,
  },
  'key.rotate': {
    show({ keys }) {
      say(
        `The node has key number ${keys}, and the same id. Each peer refuses the old key once it has heard of this one.`,
      );
      say(`They then refuse a node restored from an earlier backup too. ${NEW_BACKUP}`);
    },
  },
  resume: { show: () => say('The node answers again.') },
  'passphrase.change': {
    show: () => say(`The passphrase is changed. Earlier backups open only with the old one. ${NEW_BACKUP}`),
    hidden: ['passphrase'],
    async call(client, _given, { credentials }) {
      const passphrase = (await credentials.isOwner()) ? await readSecret('new passphrase', promptTwice) : '';
      const changed = await client.call('passphrase.change', { passphrase });
      credentials.replace(passphrase);
      return changed;
    },
  },
  'config.get': {
    show(output) {
      if ('key' in output) return say(spell(output.value));
      table(
        ['KEY', 'VALUE', 'MEANING'],
        output.settings.map(({ key, value, description }) => [key, spell(value), description]),
      );
    },
  },
  'config.set': {
    show: ({ key, value }) => say(`${key} = ${spell(value)}`),
    input({ key, value }) {
      const isPath = key === 'vault' || (key === 'model.file' && Boolean(value));
      return { key, value: isPath ? resolve(String(value)) : value };
    },
  },
  health: {
    show({ health, troubles }) {
      say(health);
      for (const trouble of troubles) say(`  ${trouble}`);
    },
    exit: ({ health }) => (health === 'ok' ? EXIT.done : EXIT.failed),
    isAnonymous: true,
  },
  metrics: { show: ({ text }) => sayLines(text.trimEnd()) },
  backup: {
    show: ({ file, bytes }) =>
      say(
        `Wrote ${file}, ${count(bytes, 'byte')}. It opens with today's passphrase, and does not hold the notes.`,
      ),
    call: (client, given) => client.call('backup', { ...given, out: resolve(given.out) }).then(inSight),
  },
  'backups.status': { show: showBackups },
  'backups.schedule': {
    show: showBackups,
    async call(client, given, { remote }) {
      const status = await client.call('backups.schedule', {
        ...given,
        folder: remote ? given.folder : resolve(given.folder),
      });
      try {
        if (!remote) inSight(status.last!);
      } catch (error) {
        await client.call('backups.off', {});
        throw error;
      }
      return status;
    },
  },
  'backups.now': { show: showBackups },
  'backups.off': { show: () => say('No more backups are made. Those in the folder stay.') },
  'audit.archive': {
    show({ files }) {
      if (files.length === 0) say('There is nothing to archive.');
      for (const file of files) say(`Wrote ${file}`);
    },
  },
  'queue.status': {
    show(status) {
      showQueue(status);
      if (status.workers.length > 0) return;
      say("For more machines, a server needs TLS and these lines, with each password's SHA-256 filled in:");
      for (const line of status.serverLines) say(`  ${line}`);
    },
  },
  'queue.use': {
    show: showQueue,
    hidden: ['url', 'authority'],
    extend: addServerOptions,
    input: (given) => readServer(given as ServerFiles),
  },
  'queue.off': { show: showQueue },
};
