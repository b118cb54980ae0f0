import { z } from 'zod';
import { route } from '../link.ts';
import { level, sensitivity } from '../terms.ts';
import { method, peerName } from './method.ts';

const grantedLevel = z
  .enum(['friend', 'trusted', 'device'])
  .default('friend')
  .describe('The level that this node grants. "device" links another node of your own.');

export const peerView = z.object({
  id: z.string(),
  name: z.string(),
  level,
  state: z.string(),
  ceiling: sensitivity.nullable(),
  lastSeen: z.int().nullable(),
});
export type PeerView = z.infer<typeof peerView>;

const sharing = {
  visibleDocuments: z.int().describe('How many documents that level can draw answers from.'),
  vault: z.string(),
};

export const PEER_METHODS = {
  invite: method({
    description: 'Make an invite that one friend can use within seven days.',
    target: 'node',
    input: { level: grantedLevel },
    output: z.object({
      invite: z.string(),
      level,
      expires: z.int(),
      addresses: z.array(z.string()),
      hasPublicAddress: z.boolean().describe('False if every address is loopback or in a private range.'),
      ...sharing,
    }),
    command: { words: 'invite', example: 'invite --level friend' },
  }),
  join: method({
    description: 'Bond with the node that made an invite.',
    target: 'node',
    secrets: ['invite'],
    input: { invite: z.string().max(8000), level: grantedLevel },
    output: z.object({ peer: peerView, ...sharing }),
    command: { words: 'join', arguments: ['invite'], example: 'join nuncio1…' },
  }),
  'peers.list': method({
    description: 'List the bonds.',
    agents: 'refused',
    isRead: true,
    input: { all: z.boolean().optional().describe('Include revoked and refused nodes.') },
    output: z.object({ peers: z.array(peerView.extend({ route })) }),
    command: { words: 'peers', example: 'peers' },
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
    command: { words: 'peers set', arguments: ['peer', 'level'], example: 'peers set bob trusted' },
  }),
  revoke: method({
    description: 'End a bond. Its requests in flight fail and its cards are void.',
    target: 'peer',
    worksOffline: true,
    input: { peer: peerName },
    output: z.object({ peer: peerView }),
    command: { words: 'revoke', arguments: ['peer'], example: 'revoke bob' },
  }),
};
