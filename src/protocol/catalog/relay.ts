import * as z from 'zod';
import { relayState } from '../link.ts';
import { method, peerName } from './method.ts';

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
    command: { words: 'relay serve', example: 'relay serve' },
  }),
  'relay.use': method({
    description: 'Be reachable through a bonded peer that serves as a relay.',
    target: 'peer',
    input: { peer: peerName },
    output: relayStatus,
    command: { words: 'relay use', arguments: ['peer'], example: 'relay use bob' },
  }),
  'relay.drop': method({
    description: 'Stop using a peer as a relay. The bond stays.',
    target: 'peer',
    input: { peer: peerName },
    output: relayStatus,
    command: { words: 'relay drop', arguments: ['peer'], example: 'relay drop bob' },
  }),
  'relay.status': method({
    description: 'Show the relays that this node uses, and the peers that it relays for.',
    agents: 'refused',
    isRead: true,
    input: {},
    output: relayStatus,
    command: { words: 'relay status', example: 'relay status' },
  }),
};
