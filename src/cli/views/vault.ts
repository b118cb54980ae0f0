import type { Output } from '../../protocol/catalog/catalog.ts';
import type { VAULT_METHODS } from '../../protocol/catalog/vault.ts';
import { count, say, styled, table } from '../terminal.ts';
import type { Views } from './view.ts';

function showLabel({ path, sensitivity, exposure }: Output<'label'>): void {
  if (!exposure) return say(`${path} is now at least ${sensitivity}.`);
  const { documents, friend, trusted, unread, newlyExposed, looserBeneath, floorsAbove } = exposure;
  say(
    styled('bold', `${path} is labelled ${sensitivity}.`),
    ` Of its ${count(documents, 'document')}, friends see ${friend} and trusted peers ${trusted}.`,
  );
  if (unread > 0) say(`${count(unread, 'more file')} will take this label once indexed.`);
  if (newlyExposed.length > 0) say(`Opened up, among others: ${newlyExposed.join(', ')}`);
  for (const label of looserBeneath)
    say(styled('yellow', `Still ${label.sensitivity}, by a label of its own: ${label.path}`));
  for (const floor of floorsAbove)
    say(
      styled(
        'yellow',
        `An agent labelled ${floor.path} ${floor.sensitivity}, which holds until you label that path.`,
      ),
    );
}

function showFiles({ vault, files }: Output<'vault.status'>): void {
  if (files.length > 0)
    table(
      ['STATE', 'SENSITIVITY', 'PATH', 'REASON'],
      files.map((file) => [file.state, file.sensitivity, file.path, file.reason ?? '']),
    );
  const states = [...Map.groupBy(files, (file) => file.state)].map(
    ([state, group]) => `${group.length} ${state}`,
  );
  say(`${vault}: ${states.join(', ') || 'no files yet'}`);
}

export const vaultViews: Views<typeof VAULT_METHODS> = {
  label: { show: showLabel },
  'vault.status': { show: showFiles },
};
