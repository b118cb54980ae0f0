import { resolve } from 'node:path';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import type { NODE_METHODS } from '../../../protocol/catalog/node.ts';
import { EXIT } from '../invocation.ts';
import { promptTwice, readSecret } from '../prompts.ts';
import { count, localTime, say, styled, table } from '../terminal.ts';
import type { Views } from './view.ts';

const spell = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

export function showStatus(status: Output<'status'>): void {
  say(styled('bold', status.name), ` is ${status.isPaused ? 'paused' : 'up'}, with id ${status.id}`);
  for (const address of status.addresses) say(`  listening  ${address}`);
  if (status.consoleUrl) say(`  console    ${status.consoleUrl}`);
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

const showStopped = (): void => say('The node has stopped.');
const showPassphraseChanged = (): void => say('The passphrase is changed.');
const showSetting = ({ key, value }: Output<'config.set'>): void => say(`${key} = ${spell(value)}`);

export const nodeViews: Views<typeof NODE_METHODS> = {
  status: { show: showStatus, isAnonymous: true },
  down: {
    show: showStopped,
    async run(client, _given, invocation) {
      await client.call('down', {});
      await client.closed;
      invocation.report({ stopped: true }, showStopped);
      return EXIT.done;
    },
  },
  pause: {
    show: () => say('Paused: nothing leaves and nothing runs until "nuncio resume".'),
    isAnonymous: true,
  },
  'key.rotate': {
    show: ({ keys }) =>
      say(
        `The node has key number ${keys}, and the same id. Each peer refuses the old key once it has heard of this one.`,
      ),
  },
  resume: { show: () => say('The node answers again.') },
  'passphrase.change': {
    show: showPassphraseChanged,
    hidden: ['passphrase'],
    async run(client, _given, invocation) {
      const isOwner = await invocation.credentials.isOwner();
      const passphrase = isOwner ? await readSecret('new passphrase', promptTwice) : '';
      invocation.report(await client.call('passphrase.change', { passphrase }), showPassphraseChanged);
      invocation.credentials.replace(passphrase);
      return EXIT.done;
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
    show: showSetting,
    async run(client, { key, value }, invocation) {
      const isPath = key === 'vault' || (key === 'model.file' && Boolean(value));
      invocation.report(
        await client.call('config.set', { key, value: isPath ? resolve(String(value)) : value }),
        showSetting,
      );
      return EXIT.done;
    },
  },
};
