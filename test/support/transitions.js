// Sees which transitions a node takes. The node must run in the test's own process: see `upInProcess`.
import { vi } from 'vitest';
import { StateMachine } from 'xstate';
import { startNode } from '../../src/core/start.ts';
import { Identity } from '../../src/identity/identity.ts';
import { deriveOwnerKey } from '../../src/identity/passphrase.ts';
import { PASSPHRASE } from './node.js';

const MACHINES = Object.values(import.meta.glob('../../src/machines/*.ts', { eager: true }))
  .flatMap(Object.values)
  .filter((each) => each instanceof StateMachine);

/** Such as "bond: revoked, INVITE_PROVED if the invite was made after the bond ended -> bonded". */
function nameOf({ source, eventType, guard, target }) {
  const from = source.parent ? source.key : 'any state';
  const when = `${eventType || 'always'}${guard ? ` if ${guard}` : ''}`;
  return `${source.machine.id}: ${from}, ${when} -> ${target?.[0].key ?? from}`;
}

const definedIn = ({ root }) =>
  [root, ...Object.values(root.states)].flatMap((state) =>
    [...state.transitions.values(), state.always ?? []].flat().map(nameOf),
  );

/** From now on. `taken` has the names in order, and `notTaken(...machines)` those that are defined but not in it. */
export function watchTransitions() {
  const taken = [];
  const { transition } = StateMachine.prototype;
  // Actors and stored rows both come through here, and each step is reported to the scope's inspection.
  StateMachine.prototype.transition = function (snapshot, event, scope) {
    const system = Object.create(scope.system);
    system._sendInspectionEvent = (seen) => {
      const isExplained = snapshot.context?.attempt?.attempt.isExplained;
      if (seen.type === '@xstate.microstep' && !isExplained) taken.push(...seen._transitions.map(nameOf));
      scope.system._sendInspectionEvent(seen);
    };
    return transition.call(this, snapshot, event, { ...scope, system });
  };
  // A machine binds the method when it is made.
  for (const machine of MACHINES) machine.transition = StateMachine.prototype.transition.bind(machine);
  return {
    taken,
    notTaken: (...machines) => machines.flatMap(definedIn).filter((name) => !taken.includes(name)),
  };
}

/**
 * Starts a node from `TestNode.create` with its Core in this process, and its real confined processes.
 * From then on its `up`, `down`, `restart` and `remove` work that way too. It takes no signal, so it cannot crash.
 */
export function upInProcess(node) {
  const ownerKey = deriveOwnerKey(PASSPHRASE, Identity.load(node.home.key).salt);
  let running;
  return Object.assign(node, {
    async up() {
      vi.stubEnv('NUNCIO_MODELS_DIR', node.models);
      running = await startNode(node.home);
      node.status = running.status;
      node.address = running.status.addresses[0];
      node.owner = await node.connectAsOwner();
      await node.indexed();
      return node;
    },
    async down() {
      running?.stop();
      await running?.stopped;
    },
    async connectAsOwner() {
      const client = await node.connectAsAgent();
      await client.call('session.open', { ownerKey: await ownerKey });
      return client;
    },
  }).up();
}
