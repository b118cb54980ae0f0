import { setup } from 'xstate';

export type ApprovalEvent =
  | { type: 'APPROVE'; isTargetUnchanged: boolean }
  | { type: 'DENY' | 'DEADLINE' | 'WITHDRAW' | 'START' | 'FINISH' | 'FAIL' | 'RESTARTED' };

/** One needs-you card. Only `APPROVE` leads to `running`, and nothing leads there twice. */
export const approvalMachine = setup({
  types: { events: {} as ApprovalEvent },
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
      type: 'final',
    },
    denied: { description: 'The owner said no.', type: 'final' },
    expired: { description: 'Expired, not run.', type: 'final' },
    changed: { description: 'The target changed before the answer, so nothing ran.', type: 'final' },
    void: { description: 'Its asker is gone, or lost the standing to ask.', type: 'final' },
  },
});
