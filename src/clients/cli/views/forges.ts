import { resolve } from 'node:path';
import type { Views } from '../define.ts';
import { readSecret } from '../prompts.ts';
import { say, table } from '../terminal.ts';
import { showCard } from './inbox.ts';

export const forgeViews: Views = {
  'forges.add': {
    hidden: ['token'],
    input: async (given, { credentials }) => ({
      ...given,
      workspace: resolve(given.workspace),
      token: (await credentials.isOwner()) ? await readSecret('token') : 'none',
    }),
    show: ({ workspace, url }) =>
      say(`Runs in ${workspace} now use ${url}. Nothing goes there without a card.`),
  },
  'forges.list': {
    show({ forges }) {
      if (forges.length === 0) return say('No forges. "nuncio forges add WORKSPACE URL" names one.');
      table(
        ['WORKSPACE', 'KIND', 'REPOSITORY'],
        forges.map(({ workspace, kind, url }) => [workspace, kind, url]),
      );
    },
  },
  'forges.remove': {
    input: ({ workspace }) => ({ workspace: resolve(workspace) }),
    show: () => say('The workspace has no forge now.'),
  },
  'runs.publish': { show: ({ card, link }) => (card ? showCard(card) : say(`Sent: ${link}`)) },
};
