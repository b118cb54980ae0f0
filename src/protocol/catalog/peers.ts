import * as z from 'zod';
import { LIMITS } from '../limits.ts';
import { route, relayState } from '../link.ts';
import { level, sensitivity } from '../terms.ts';
import { knockNote } from '../wire.ts';
import { command, method, ownersRead, peerName } from './method.ts';

const grantedLevel = z
  .enum(['friend', 'trusted', 'device'])
  .default('friend')
  .describe('The level that this node grants. "device" links another node of your own.');

const peerView = z.object({
  id: z.string(),
  name: z.string(),
  level,
  state: z.string(),
  ceiling: sensitivity.nullable(),
  checkCode: z.string().describe('Both owners see the same code.'),
  lastSeen: z.int().nullable(),
  refusedSince: z
    .int()
    .nullable()
    .describe('Since when its node has refused this one: it revoked, blocked or froze the bond.'),
  isGuest: z.boolean().describe('It asks from a browser, and has no node.'),
  needsLink: z.boolean().describe('A guest whose old link was ended, and who has not opened a new one.'),
});
export type PeerView = z.infer<typeof peerView>;

const inviteView = z.object({
  id: z.string(),
  guest: z.string().nullable(),
  level,
  created: z.int(),
  expires: z.int(),
});

const sharing = {
  visibleDocuments: z.int().describe('How many documents that level can draw answers from.'),
  vault: z.string(),
};

export const PEER_METHODS = {
  invite: method({
    description: 'Make an invite that one friend can use within seven days.',
    target: 'invite',
    input: {
      level: grantedLevel
        .unwrap()
        .optional()
        .describe(
          'The level that this node grants: friend, unless a guest has another. "device" links another node of your own.',
        ),
      guest: z
        .string()
        .min(1)
        .max(LIMITS.nameCharacters)
        .optional()
        .describe("Make a link for someone with only a browser. For a guest's name, it replaces their link."),
    },
    output: inviteView.extend({
      invite: z.string(),
      link: z.string().optional().describe('For a guest. The secret is in its fragment.'),
      isRenewal: z.boolean().optional().describe("The guest's old link has stopped working."),
      addresses: z.array(z.string()),
      hasPublicAddress: z
        .boolean()
        .describe('False if every address is loopback or in a private range, or a link is not HTTPS.'),
      ...sharing,
    }),
    command: command('invite', '--level friend'),
  }),
  'invites.list': method({
    description: "List the invites and guests' links that have not been used yet.",
    agents: 'refused',
    isRead: true,
    worksOffline: true,
    input: {},
    output: z.object({ invites: z.array(inviteView) }),
    command: command('invites'),
  }),
  'invites.cancel': method({
    description: "Cancel an invite or a guest's link that has not been used yet.",
    target: 'node',
    worksOffline: true,
    input: { id: z.string().max(40).describe("The invite's id.") },
    output: z.object({ invite: inviteView }),
    command: command('invites cancel <id>', '3fa85f64'),
  }),
  join: method({
    description: 'Bond with the node that made an invite.',
    target: 'node',
    secrets: ['invite'],
    input: { invite: z.string().max(8000), level: grantedLevel },
    output: z.object({ peer: peerView, ...sharing }),
    command: command('join <invite>', 'nuncio1…'),
  }),
  knock: method({
    description: 'Ask a node for a bond, without an invite. Its owner decides.',
    target: 'node',
    input: {
      address: z.string().max(400).describe("As that node's status or Peers page shows it."),
      note: knockNote.optional().describe('A few words for its owner.'),
      level: z.enum(['friend', 'trusted']).default('friend').describe('The level that this node grants.'),
      referral: z
        .string()
        .max(2000)
        .optional()
        .describe('From a peer of that node. It replaces the proof of work.'),
    },
    output: z.object({
      outcome: z.enum(['pending', 'bonded', 'denied', 'expired']),
      request: z.string(),
      id: z.string(),
      checkCode: z.string(),
      until: z.int(),
    }),
    command: command('knock <address>', '/ip4/192.0.2.7/tcp/4001/p2p/12D3… --note "Bob from the choir"'),
  }),
  refer: method({
    description: 'Vouch for one peer to another, for seven days. It grants nothing by itself.',
    target: 'referral',
    input: { peer: peerName, to: peerName.describe('The peer that it will knock at.') },
    output: z.object({ referral: z.string(), expires: z.int(), peer: z.string(), to: z.string() }),
    command: command('refer <peer>', 'bob --to carol'),
  }),
  'peers.rename': method({
    description: 'Give a peer another name on this node.',
    target: 'peer',
    worksOffline: true,
    input: { peer: peerName, name: z.string().min(1).max(LIMITS.nameCharacters) },
    output: z.object({ peer: peerView }),
    command: command('peers rename <peer> <name>', 'bob robert'),
  }),
  'peers.list': method({
    description: 'List the bonds.',
    agents: 'refused',
    isRead: true,
    input: { all: z.boolean().optional().describe('Include revoked and refused nodes.') },
    output: z.object({ peers: z.array(peerView.extend({ route })) }),
    command: command('peers'),
  }),
  'peers.check': ownersRead({
    description: 'Greet each bond, or one, to learn whether its node still keeps the bond.',
    input: { peer: peerName.optional() },
    output: z.object({ peers: z.array(peerView.extend({ hasAnswered: z.boolean() })) }),
    command: command('peers check', '--peer bob'),
  }),
  'peers.set': method({
    description: "Change a peer's level, or block it. It counts at once.",
    target: 'peer',
    worksOffline: true,
    input: {
      peer: peerName,
      level: z.enum(['blocked', 'friend', 'trusted']),
      ceiling: z
        .enum([...sensitivity.options, 'default'])
        .optional()
        .describe("The most sensitive documents that it sees, in place of its level's."),
    },
    output: z.object({ peer: peerView }),
    command: command('peers set <peer> <level>', 'bob trusted'),
  }),
  revoke: method({
    description: 'End a bond. Its requests in flight fail and its cards are void.',
    target: 'peer',
    worksOffline: true,
    input: { peer: peerName },
    output: z.object({ peer: peerView }),
    command: command('revoke <peer>', 'bob'),
  }),
};

const relayStatus = z.object({
  isServing: z.boolean(),
  served: z.array(z.string()).describe('The peers that hold a reservation here.'),
  relays: z.array(
    z.object({ id: z.string(), name: z.string(), state: z.enum([...relayState.options, 'unbonded']) }),
  ),
});
export type RelayStatus = z.infer<typeof relayStatus>;

export const RELAY_METHODS = {
  'relay.serve': method({
    description: 'Relay connections to bonded peers that cannot be reached themselves.',
    target: 'node',
    input: { off: z.boolean().optional().describe('Stop relaying, and end every circuit.') },
    output: relayStatus,
    command: command('relay serve'),
  }),
  'relay.use': method({
    description: 'Be reachable through a bonded peer that serves as a relay.',
    target: 'peer',
    input: { peer: peerName },
    output: relayStatus,
    command: command('relay use <peer>', 'bob'),
  }),
  'relay.drop': method({
    description: 'Stop using a peer as a relay. The bond stays.',
    target: 'peer',
    input: { peer: peerName },
    output: relayStatus,
    command: command('relay drop <peer>', 'bob'),
  }),
  'relay.status': method({
    description: 'Show the relays that this node uses, and the peers that it relays for.',
    agents: 'refused',
    isRead: true,
    input: {},
    output: relayStatus,
    command: command('relay status'),
  }),
};
