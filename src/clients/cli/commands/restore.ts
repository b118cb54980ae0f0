import { resolve } from 'node:path';
import { NuncioError } from '../../../protocol/errors.ts';
import type { Define } from '../define.ts';
import { EXIT } from '../invocation.ts';
import { loadCore } from '../offline.ts';
import { currentPassphrase } from '../prompts.ts';
import { localTime, say, styled } from '../terminal.ts';

export function addRestore(define: Define): void {
  const about = {
    words: 'restore',
    description: 'Make a node again from its backup, in an empty home. It starts paused.',
    example: 'restore alice.nuncio --vault ~/notes',
  };
  define<{ file: string; vault?: string }>(about, async (invocation, given) => {
    const { refuseExistingNode, restoreNode } = await loadCore();
    refuseExistingNode(invocation.home);
    const passphrase = await currentPassphrase();
    if (passphrase === undefined)
      throw new NuncioError('owner-only', "A backup opens only with the owner's passphrase.");
    const node = await restoreNode(invocation.home, {
      file: resolve(given.file),
      vault: given.vault && resolve(given.vault),
      passphrase,
    });
    invocation.report(node, ({ name, id, created, vault }) => {
      say(
        styled('green', `Restored ${name}`),
        ` (${id}) as it was at ${localTime(created)}, with the vault ${vault}.`,
      );
      say(
        'It is paused, and its cards are void. Do again any revocation, deny or stricter label from after that time. Then:',
      );
      say(styled('cyan', '  nuncio up --detach && nuncio resume'));
    });
    return EXIT.done;
  })
    .argument('<file>', 'From "nuncio backup".')
    .option('--vault <dir>', 'Where the same notes are on this machine. Their labels are kept.');
}
