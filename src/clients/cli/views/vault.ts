import type { Output } from '../../../protocol/catalog/catalog.ts';
import type { VAULT_METHODS } from '../../../protocol/catalog/vault.ts';
import { LIMITS } from '../../../protocol/limits.ts';
import { SECOND } from '../../../protocol/time.ts';
import type { Client } from '../../../system/control-client.ts';
import { EXIT } from '../invocation.ts';
import { count, mutter, say, styled, table } from '../terminal.ts';
import { showRemoved } from './removed.ts';
import type { Views } from './view.ts';

const MOST_LINES_SHOWN = 20;

function showLabel({ path, sensitivity, open, exposure }: Output<'label'>): void {
  if (!exposure) return say(`${path} is now at least ${sensitivity}.`);
  const { documents, friend, trusted, unread, newlyExposed, looserBeneath, floorsAbove } = exposure;
  say(
    styled('bold', `${path} is labelled ${sensitivity}${open ? ', and open' : ''}.`),
    ` Of its ${count(documents, 'document')}, friends see ${friend} and trusted peers ${trusted}.`,
  );
  if (open || exposure.open > 0)
    say(`Open, with contacts and door and wifi codes and no budget: ${count(exposure.open, 'document')}.`);
  if (unread > 0) say(`${count(unread, 'more file')} will take this label once indexed.`);
  if (newlyExposed.length > 0) say(`Opened up, among others: ${newlyExposed.join(', ')}`);
  for (const label of looserBeneath)
    say(styled('yellow', `Still ${label.sensitivity}, by a label of its own: ${label.path}`));
  for (const reason of exposure.followed) say(styled('yellow', reason));
  for (const floor of floorsAbove)
    say(
      styled(
        'yellow',
        `An agent labelled ${floor.path} ${floor.sensitivity}, which holds until you label that path.`,
      ),
    );
}

/** The label stands, whether or not the Vault is there to ask. */
const removedAt = (client: Client, path: string): Promise<Output<'vault.removed'> | undefined> =>
  client.call('vault.removed', { path, first: LIMITS.documentsPreviewed }).catch(() => undefined);

function showFiles({ vault, files }: Output<'vault.status'>): void {
  if (files.length > 0)
    table(
      ['STATE', 'SENSITIVITY', 'PATH', 'REASON'],
      files.map((file) => [
        file.state,
        file.sensitivity + (file.open ? ', open' : ''),
        file.path,
        file.reason ?? '',
      ]),
    );
  const states = [...Map.groupBy(files, (file) => file.state)].map(
    ([state, group]) => `${group.length} ${state}`,
  );
  say(`${vault}: ${states.join(', ') || 'no files yet'}`);
}

/** Says each second how far indexing has come, until `work` is done. */
export async function withProgress<Result>(client: Client, work: Promise<Result>): Promise<Result> {
  const show = ({ waiting, unembedded, total }: Output<'vault.progress'>): void => {
    if (waiting > 0) mutter(styled('dim', `indexing: ${total - waiting} of ${count(total, 'file')}`));
    else if (unembedded > 0)
      mutter(styled('dim', `embedding: ${total - unembedded} of ${count(total, 'file')}`));
  };
  const timer = setInterval(() => void client.call('vault.progress', {}).then(show, () => {}), SECOND);
  return work.finally(() => clearInterval(timer));
}

export const vaultViews: Views<typeof VAULT_METHODS> = {
  label: {
    show: showLabel,
    async run(client, given, invocation) {
      const labelled = await client.call('label', given);
      const isShared = labelled.exposure && labelled.sensitivity !== 'private';
      const found = isShared && (await removedAt(client, labelled.path));
      invocation.report({ ...labelled, ...found }, () => {
        showLabel(labelled);
        if (found) showRemoved(found, MOST_LINES_SHOWN);
        else if (isShared)
          say('Once the node is up, "nuncio vault removed PATH" shows what redaction removes.');
      });
      return EXIT.done;
    },
  },
  'vault.status': {
    show: showFiles,
    async run(client, given, invocation) {
      const listing = client.call('vault.status', given);
      const isShown = !invocation.isJson && (await invocation.credentials.isOwner());
      invocation.report(await (isShown ? withProgress(client, listing) : listing), showFiles);
      return EXIT.done;
    },
  },
};
