import { resolve } from 'node:path';
import type { TriggerView } from '../../../protocol/catalog/triggers.ts';
import { termsOf } from '../../../protocol/trigger-terms.ts';
import type { Views } from '../define.ts';
import { readSecret } from '../prompts.ts';
import { localTime, quote, say, styled, table } from '../terminal.ts';

function showTrigger({ trigger: { name, state, url, steps, definition } }: { trigger: TriggerView }): void {
  say(styled('bold', name), `: ${state}`);
  for (const term of termsOf(definition)) say(term);
  if (url) say('Payload URL: ', styled('cyan', url));
  for (const [index, step] of steps.entries()) say(`  ${index + 1}. ${step}`);
}

const workOf = ({ definition: { tool, agent, guard } }: TriggerView): string =>
  tool
    ? `calls ${tool}`
    : agent
      ? `starts ${agent}${guard === 'sandbox' ? ', guarded by its sandbox' : ''}`
      : 'leaves a note';

export const triggerViews: Views = {
  'triggers.add': {
    show: showTrigger,
    input: (given) => ({ ...given, workspace: given.workspace && resolve(given.workspace) }),
  },
  'triggers.list': {
    show({ triggers }) {
      if (triggers.length === 0)
        return say('No triggers. "nuncio triggers add --help" shows how to draft one.');
      table(
        ['NAME', 'STATE', 'SOURCE', 'WORK', 'URL'],
        triggers.map((each) => [each.name, each.state, each.definition.source, workOf(each), each.url ?? '']),
      );
    },
  },
  'triggers.secret': {
    show: showTrigger,
    hidden: ['secret'],
    input: async (given, { credentials }) => ({
      ...given,
      secret: (await credentials.isOwner()) ? await readSecret('secret') : '',
    }),
  },
  'triggers.enable': { show: showTrigger },
  'triggers.pause': { show: ({ name, state }) => say(`${name}: ${state}`) },
  'triggers.remove': { show: () => say('The trigger is removed.') },
  'triggers.deliveries': {
    show({ deliveries }) {
      if (deliveries.length === 0) return say('No deliveries yet.');
      table(
        ['#', 'TIME', 'TRIGGER', 'EVENT', 'OUTCOME', 'WHY'],
        deliveries.map((each) => [
          String(each.number),
          localTime(each.time),
          each.trigger,
          each.event ?? '',
          each.outcome,
          each.reason,
        ]),
      );
    },
  },
  'triggers.test': {
    show({ outcome, reason, work }) {
      say(styled('bold', outcome === 'waiting' ? 'would run' : outcome), `: ${reason}`);
      if (work !== undefined) quote(work);
    },
  },
  'triggers.replay': {
    show: ({ number, outcome, reason }) => say(`Replayed as delivery ${number}, ${outcome}: ${reason}`),
  },
};
