import { setup } from 'xstate';
import { effect } from './advance.ts';

export type ApprovalEvent =
  | { type: 'APPROVE'; isTargetUnchanged: boolean }
  | { type: 'DENY' | 'DEADLINE' | 'WITHDRAW' | 'START' | 'FINISH' | 'FAIL' | 'RESTARTED' };

/** One needs-you card. Only `APPROVE` leads to `running`, and nothing leads there twice. */
export const approvalMachine = setup({
  types: { events: {} as ApprovalEvent },
  actions: {
    'grant what it showed': effect,
    'refuse what it showed': effect,
    'record why it closed': effect,
    'warn the owner': effect,
  },
  guards: {
    'the target is still what the card showed': ({ event }) =>
      event.type === 'APPROVE' && event.isTargetUnchanged,
  },
}).createMachine({
  id: 'approval',
  initial: 'pending',
  states: {
    pending: {
      description: 'It waits for the owner. Silence never approves.',
      on: {
        APPROVE: [
          { guard: 'the target is still what the card showed', target: 'approved' },
          { target: 'changed' },
        ],
        DENY: 'denied',
        DEADLINE: 'expired',
        WITHDRAW: 'void',
      },
    },
    approved: {
      description: 'The owner said yes. It may wait here for the asker to come back.',
      entry: 'grant what it showed',
      on: { START: 'running', DEADLINE: 'expired', WITHDRAW: 'void' },
    },
    running: {
      description: 'This is on disk before the effect begins.',
      on: { FINISH: 'done', FAIL: 'failed', RESTARTED: 'unknown' },
    },
    done: { description: 'It ran, once.', type: 'final' },
    failed: { description: 'It was tried, and failed.', type: 'final' },
    unknown: {
      description: 'A crash hid the outcome. The owner is told, and it is not tried again.',
      entry: ['record why it closed', 'warn the owner'],
      type: 'final',
    },
    denied: { description: 'The owner said no.', entry: 'refuse what it showed', type: 'final' },
    expired: { description: 'Expired, not run.', entry: 'record why it closed', type: 'final' },
    changed: { description: 'The target changed before the answer, so nothing ran.', type: 'final' },
    void: {
      description: 'Its asker is gone, or lost the standing to ask.',
      entry: 'record why it closed',
      type: 'final',
    },
  },
});
