import * as z from 'zod';
import { vaultPath } from '../paths.ts';
import { effect, rule, ruleKind } from '../rules.ts';
import { operation, sensitivity, verdict } from '../terms.ts';
import { triggerName } from '../triggers.ts';
import { duration, method, peerName, anyonesRead, command, ownersRead } from './method.ts';

const ruleView = rule.extend({
  subjectName: z.string(),
  sentence: z.string(),
  author: z.string(),
  created: z.int(),
  hits: z.int(),
});
export type RuleView = z.infer<typeof ruleView>;

const assertion = z.object({ id: z.string(), peer: z.string(), peerName: z.string(), path: z.string() });
const id = z.string().min(1).max(40);

export const RULE_METHODS = {
  'rules.add': method({
    description: 'Add a rule. Deny beats ask beats allow, in any order. An agent may add a deny or an ask.',
    agents: 'conditional',
    target: 'new-rule',
    worksOffline: true,
    input: {
      effect,
      kind: ruleKind.describe(
        'An operation; "read" is all four reads, and allowing "budget" lifts the budget.',
      ),
      pattern: z
        .string()
        .min(1)
        .max(1024)
        .describe(
          'A vault path ("." is all of it); for agents, leading words, a glob, a tool, a host or a peer.',
        ),
      peer: peerName.optional().describe('Only for this peer, or "agent" for agents. Default: every peer.'),
      trigger: triggerName.optional().describe('Only for the runs that this trigger starts.'),
      for: duration.optional().describe('It expires after this long, such as 7d.'),
    },
    output: z.object({ rule: ruleView }),
    command: command('rules add <effect> <kind> <pattern>', 'deny read recipes/drafts --peer bob'),
  }),
  'rules.list': anyonesRead({
    description: 'List the rules in force. An agent sees those that agents added.',
    worksOffline: true,
    output: z.object({
      rules: z.array(ruleView),
      unconfirmed: z
        .array(ruleView)
        .describe('Allows from before an upgrade, which grant nothing until confirmed.'),
    }),
    command: command('rules list'),
  }),
  'rules.widen': method({
    description: 'Let an allow that was given on a card hold in every workspace.',
    target: 'rule',
    worksOffline: true,
    input: { id },
    output: z.object({ rule: ruleView }),
    command: command('rules widen <id>', '9c1e07aa'),
  }),
  'rules.confirm': method({
    description: 'Put an allow from before an upgrade back in force, as if you had written it by hand.',
    target: 'rule',
    worksOffline: true,
    input: { id },
    output: z.object({ rule: ruleView }),
    command: command('rules confirm <id>', '9c1e07aa'),
  }),
  'rules.remove': method({
    description: 'Remove a rule.',
    target: 'rule',
    worksOffline: true,
    input: { id },
    command: command('rules remove <id>', '9c1e07aa'),
  }),
  'check.peer': ownersRead({
    description: 'Show what the Bond Engine would decide for a peer, and why. It changes nothing.',
    worksOffline: true,
    input: { peer: peerName, operation, path: vaultPath.optional() },
    output: z.object({
      decision: verdict,
      rules: z.array(z.string()),
      reasons: z.array(z.string()),
      sensitivity: sensitivity.optional(),
    }),
    command: command('check peer <peer> <operation> <path>', 'bob file.read recipes/bread.md'),
  }),
  'assertions.add': method({
    description:
      'Assert that a peer never reads a document or folder. A change that would break it is refused.',
    target: 'peer',
    worksOffline: true,
    input: { peer: peerName, path: vaultPath },
    output: z.object({ assertion }),
    command: command('assertions add <peer> <path>', 'bob finances'),
  }),
  'assertions.list': ownersRead({
    description: 'List the assertions.',
    worksOffline: true,
    output: z.object({ assertions: z.array(assertion) }),
    command: command('assertions list'),
  }),
  'assertions.remove': method({
    description: 'Remove an assertion.',
    target: 'assertion',
    worksOffline: true,
    input: { id },
    command: command('assertions remove <id>', '41d0c2b7'),
  }),
  disclosures: ownersRead({
    description: 'Show how much of each document each peer has been told.',
    worksOffline: true,
    input: { peer: peerName.optional() },
    output: z.object({
      disclosures: z.array(
        z.object({
          peer: z.string(),
          path: z.string(),
          isGone: z.literal(true).optional().describe('It has left the vault since.'),
          told: z.int().describe('Distinct characters, across edits.'),
          characters: z.int().describe('In the document as it is now.'),
          allowance: z.int().nullable().describe('Null where the budget is lifted.'),
        }),
      ),
    }),
    command: command('disclosures', '--peer bob'),
  }),
};
