import { setup } from 'xstate';
import { effect } from './advance.ts';

export type TriggerEvent =
  | { type: 'ENABLE'; hasSecret: boolean }
  | { type: 'SECRET_SET' | 'PAUSE' | 'EDITED_BY_OWNER' | 'EDITED_BY_AGENT' };

const prepare = { actions: 'prepare its work' } as const;
const enable = [
  { guard: 'it has a secret', target: 'active', ...prepare },
  { target: 'needs-secret', ...prepare },
] as const;
const enabled = {
  ENABLE: prepare,
  EDITED_BY_OWNER: prepare,
  PAUSE: 'paused',
  EDITED_BY_AGENT: 'draft',
} as const;

/** The life of a trigger. `ENABLE` and `SECRET_SET`, the only ways to `active`, are the owner's. */
export const triggerMachine = setup({
  types: { events: {} as TriggerEvent },
  actions: { 'prepare its work': effect },
  guards: { 'it has a secret': ({ event }) => event.type === 'ENABLE' && event.hasSecret },
}).createMachine({
  id: 'trigger',
  initial: 'draft',
  states: {
    draft: { description: 'Written down. Nothing runs.', on: { ENABLE: enable } },
    'needs-secret': {
      description: 'Enabled, but no delivery can be checked yet.',
      on: { ...enabled, SECRET_SET: 'active' },
    },
    active: {
      description: 'A signed delivery that matches starts its work.',
      on: enabled,
    },
    paused: {
      description: 'Deliveries are logged, and nothing runs.',
      on: { ENABLE: enable, EDITED_BY_AGENT: 'draft' },
    },
  },
});
