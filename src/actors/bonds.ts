import type { Parts } from '../gate/parts.ts';
import { advance } from '../machines/advance.ts';
import { type BondEvent, bondMachine, type BondState } from '../machines/bond.ts';
import type { Store } from '../store/store.ts';

/** A node without a row is a stranger, unless one of the owner's other devices has revoked it. */
export const bondStateOf = ({ peers, devices }: Store, id: string): BondState =>
  peers.get(id)?.state ?? (devices.barredSince(id) ? 'revoked' : 'stranger');

/** Performs the event's effects, and returns the state to save in the same transaction. Nothing, where it is not taken. */
export function moveBond(
  { store, approvals }: Pick<Parts, 'store' | 'approvals'>,
  id: string,
  event: BondEvent,
  from = bondStateOf(store, id),
): BondState | undefined {
  const name = store.peers.get(id)?.name;
  const reasons: Partial<Record<BondState, string>> = {
    bonded: 'The bond was made another way.',
    frozen: `The bond with ${name} is frozen.`,
  };
  return advance(bondMachine, from, event, {
    'withdraw its cards': (next) => approvals.withdrawAll(id, reasons[next] ?? `${name} was revoked.`),
    'warn the owner': () =>
      approvals.notify(
        `The bond with ${name} is frozen: two nodes claim its id with different keys.`,
        'One of its keys has been copied. Nothing is sent either way. Reach its owner some other way, then send them a new invite or revoke the bond.',
      ),
  });
}
