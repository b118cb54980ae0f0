import { transition, type AnyStateMachine, type EventFromLogic } from 'xstate';

/** The state after `event`, from a stored state name, or nothing where the machine does not take that event. */
export function advance<Machine extends AnyStateMachine, State extends string>(
  machine: Machine,
  state: State,
  event: EventFromLogic<Machine>,
): State | undefined {
  const snapshot = machine.resolveState({ value: state, context: {} });
  if (!snapshot.can(event)) return undefined;
  return transition<AnyStateMachine>(machine, snapshot, event)[0].value as State;
}
