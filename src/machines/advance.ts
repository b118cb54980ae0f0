import { type AnyStateMachine, type EventFromLogic, transition } from 'xstate';

/** Stands in a machine for an effect that whoever runs the machine supplies. */
export const effect = (): void => {};

/**
 * For a machine whose state is a stored row: performs the effects of the event, and returns the next state.
 * Nothing, where the event is not taken there. An effect that throws undoes the caller's transaction.
 */
export function advance<Machine extends AnyStateMachine, State extends string>(
  machine: Machine,
  state: State,
  event: EventFromLogic<Machine>,
  effects: Record<string, (next: State) => void> = {},
): State | undefined {
  const snapshot = machine.resolveState({ value: state, context: {} });
  if (!snapshot.can(event)) return undefined;
  const [{ value }, actions] = transition<AnyStateMachine>(machine, snapshot, event);
  for (const { type } of actions as { type: string }[]) effects[type]!(value as State);
  return value as State;
}
