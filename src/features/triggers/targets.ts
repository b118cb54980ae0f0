import type { Described, Targets } from '../../protocol/catalog/method.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { termsOf } from '../../protocol/trigger-terms.ts';
import type { Store } from '../../store/store.ts';

function describeTrigger(store: Store, name: string): Described {
  const { state, definition } = store.triggers.resolve(name);
  const lines = [
    `The trigger ${name} is ${state}:`,
    JSON.stringify(definition, null, 2),
    ...termsOf(definition),
  ];
  return {
    shown: lines.join('\n'),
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
