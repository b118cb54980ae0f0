import type { AnyStateMachine, AnyStateNode } from 'xstate';
import type { Graph, MachineName } from '../protocol/catalog/review.ts';
import { approvalMachine } from './approval.ts';
import { bondMachine } from './bond.ts';
import { conversationMachine } from './conversation.ts';
import { requestMachine } from './request.ts';
import { runMachine } from './run.ts';
import { triggerMachine } from './trigger.ts';

const MACHINES: Record<MachineName, [AnyStateMachine, description: string]> = {
  request: [requestMachine, 'One attempt at a request, from the decision to the reply.'],
  approval: [approvalMachine, 'One card in the inbox. Only an approval leads to running, and only once.'],
  bond: [bondMachine, 'The life of a bond. Only an act of the owner leads to bonded.'],
  conversation: [conversationMachine, 'Everything that one asker has in flight.'],
  run: [runMachine, 'One coding agent that the node started, across all its turns.'],
  trigger: [triggerMachine, 'The life of a trigger. Only the owner makes one active.'],
};

function transitionsOf(node: AnyStateNode, from: string | null): Graph['transitions'] {
  return [...node.transitions.values(), node.always ?? []].flatMap((choices) =>
    choices.map(({ eventType, guard, target }) => ({
      from,
      to: target?.[0]?.key ?? node.key,
      event: /^xstate\.after\.([^.]+)/.exec(eventType)?.[1] ?? eventType.toLowerCase().replaceAll('_', ' '),
      guard: typeof guard === 'string' ? `if ${guard}` : choices.length > 1 ? 'otherwise' : null,
    })),
  );
}

/** Read from the definitions that the node runs, so that a picture cannot drift from them. */
export function graphs(): Graph[] {
  return Object.entries(MACHINES).map(([name, [{ root }, description]]) => {
    const states: AnyStateNode[] = Object.values(root.states);
    return {
      name: name as MachineName,
      description,
      initial: root.initial.target[0]!.key,
      states: states.map((state) => ({
        name: state.key,
        description: state.description ?? '',
        isFinal: state.type === 'final',
      })),
      transitions: [
        ...states.flatMap((state) => transitionsOf(state, state.key)),
        ...transitionsOf(root, null),
      ],
    };
  });
}
