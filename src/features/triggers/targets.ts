import type { Described, Targets } from '../../protocol/catalog/method.ts';
import { NuncioError } from '../../protocol/errors.ts';
import type { Store } from '../../store/store.ts';

function describeTrigger(store: Store, name: string): Described {
  const { state, definition } = store.triggers.resolve(name);
  return {
    shown: `The trigger ${name} is ${state}:\n${JSON.stringify(definition, null, 2)}`,
    bound: store.tools.get(definition.tool ?? '')?.hash,
  };
}

export const triggerTargets = {
  trigger: ({ store }, { name }: { name: string }) => describeTrigger(store, name),

  delivery: ({ store }, { delivery }: { delivery: string }) => {
    const found = store.deliveries.find(delivery);
    if (!found) throw new NuncioError('not-found', `There is no delivery ${delivery}.`);
    const { shown, bound } = describeTrigger(store, found.trigger);
    return { shown: `Delivery ${found.number}: ${found.event} for ${found.subject}.\n${shown}`, bound };
  },
} satisfies Targets<{ store: Store }>;
