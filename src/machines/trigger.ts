import { setup } from 'xstate';

export type TriggerEvent =
  | { type: 'ENABLE'; hasSecret: boolean }
  | { type: 'SECRET_SET' | 'PAUSE' | 'EDITED_BY_AGENT' };

const enable = [{ guard: 'it has a secret', target: 'active' }, { target: 'needs-secret' }] as const;

/** The life of a trigger. `ENABLE` and `SECRET_SET`, the only ways to `active`, are the owner's. */
export const triggerMachine = setup({
  types: { events: {} as TriggerEvent },
  guards: { 'it has a secret': ({ event }) => event.type === 'ENABLE' && event.hasSecret },
}).createMachine({
  id: 'trigger',
  initial: 'draft',
  states: {
    draft: { description: 'Written down. Nothing runs.', on: { ENABLE: enable } },
    'needs-secret': {
      description: 'Enabled, but no delivery can be checked yet.',
      on: { SECRET_SET: 'active', PAUSE: 'paused', EDITED_BY_AGENT: 'draft' },
    },
    active: {
      description: 'A signed delivery that matches starts its work.',
      on: { PAUSE: 'paused', EDITED_BY_AGENT: 'draft' },
    },
    paused: {
      description: 'Deliveries are logged, and nothing runs.',
      on: { ENABLE: enable, EDITED_BY_AGENT: 'draft' },
    },
  },
});
