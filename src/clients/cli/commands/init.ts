import { readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { IN_CONTAINERS } from '../../../protocol/containers.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { describeDownload } from '../../../system/model-places.ts';
import type { Define } from '../define.ts';
import { EXIT, loadCore } from '../invocation.ts';
import { currentPassphrase } from '../prompts.ts';
import { say, styled, localTime } from '../terminal.ts';
import { showSharing } from '../views/peers.ts';

export function addInit(define: Define): void {
  const about = {
    words: 'init',
    description: "Make a node, and set its owner's passphrase.",
    example: 'init --name alice --vault ~/notes',
  };
  define<{ name: string; vault?: string; models: boolean }>(about, async (invocation, given) => {
    const { checkedName, initNode, refuseExistingNode } = await loadCore();
    const name = checkedName(given.name);
    refuseExistingNode(invocation.home);
    const passphrase = await invocation.credentials.choose();
    const node = await initNode(invocation.home, {
      name,
      vault: given.vault && resolve(given.vault),
      passphrase,
      models: given.models,
    });
    const download = given.models ? describeDownload() : [];
    invocation.report({ ...node, download }, ({ id, vault, visibleDocuments, labelledFolders }) => {
      say(styled('green', `Made the node ${name}`), `, with id ${id}, in ${invocation.home.root}.`);
      if (labelledFolders.length > 0)
        say(
          `Notes that you put in the vault's ${labelledFolders.join('/, ')}/ take that label. All else is private.`,
        );
      showSharing('friend', visibleDocuments, vault);
      for (const line of download) say(line);
      say(
        given.models
          ? 'The node fetches what it lacks when it starts, and answers by keywords meanwhile. To download nothing: nuncio config set search.by keywords'
          : 'Nothing is downloaded, and answers are found by keywords. To search by meaning: nuncio models fetch',
      );
      if (IN_CONTAINERS) return say('The node now starts by itself.');
      say('Start the node with:');
      say(styled('cyan', '  nuncio up --detach'));
    });
  })
    .requiredOption('--name <name>', 'The name that it gives to new peers.')
    .option('--vault <dir>', 'The one folder that can be shared. Default: a new shared_vault/ in its home.')
    .option('--no-models', 'Search by keywords, and so do not download the two models (951 MB).');
}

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
      if (readdirSync(vault).length === 0)
        say('That folder is empty. Copy the notes into it: their labels are kept.');
      say(
        'It is paused, and its cards are void. Do again any revocation, deny or stricter label from after that time. Then:',
      );
      say(styled('cyan', '  nuncio up --detach && nuncio resume'));
    });
  })
    .argument('<file>', 'From "nuncio backup".')
    .option('--vault <dir>', 'Where the same notes are on this machine. Their labels are kept.');
}

export function addDoctor(define: Define): void {
  define(
    {
      words: 'doctor',
      description:
        'Check each requirement, probe each sandbox from the inside, and say whether friends can reach the node.',
      example: 'doctor',
    },
    async (invocation) => {
      const checks = await (await loadCore()).examine(invocation.home);
      const ok = checks.every((check) => check.ok);
      invocation.report({ ok, checks }, () => {
        for (const check of checks) {
          say(
            check.ok ? styled('green', 'ok    ') : styled('red', 'FAILED'),
            ` ${check.name}: ${check.detail}`,
          );
          for (const line of check.fix?.split('\n') ?? []) say(`       ${line}`);
        }
      });
      return ok ? EXIT.done : EXIT.failed;
    },
  );
}
