// These machines never change their context, so a walk over their states covers every path, of any length.
import { describe, expect, test } from 'vitest';
import { transition } from 'xstate';
import { approvalMachine } from '../../src/machines/approval.ts';
import { bondMachine } from '../../src/machines/bond.ts';
import { requestMachine } from '../../src/machines/request.ts';
import { triggerMachine } from '../../src/machines/trigger.ts';
import { verdict } from '../../src/protocol/terms.ts';

const EITHER = [true, false];
const FIELDS = {
  DECIDED: { verdict: verdict.options, isHidden: EITHER },
  APPROVED: { holdsReply: EITHER },
  APPROVE: { isTargetUnchanged: EITHER },
  INVITE_PROVED: { issuedAfterRevocation: EITHER },
  ENABLE: { hasSecret: EITHER },
};

const variantsOf = (type) =>
  Object.entries(FIELDS[type] ?? {}).reduce(
    (events, [field, values]) =>
      events.flatMap((event) => values.map((value) => ({ ...event, [field]: value }))),
    [{ type }],
  );

/** Every state that one or more events lead to, leaving out the events that `without` picks. */
function reachable(machine, { from = machine.config.initial, without = () => false, drafts = true } = {}) {
  const events = machine.events.flatMap(variantsOf).filter((event) => !without(event));
  const reached = new Set();
  const waiting = [from];
  for (const value of waiting) {
    const snapshot = machine.resolveState({ value, context: { attempt: { drafts } } });
    if (snapshot.status === 'done') continue;
    for (const event of events.filter((each) => snapshot.can(each))) {
      const next = transition(machine, snapshot, event)[0].value;
      if (!reached.has(next)) waiting.push(next);
      reached.add(next);
    }
  }
  return [...reached];
}

function expectOnlyThrough(isKey, machine, target, from) {
  expect(reachable(machine, { from })).toContain(target);
  expect(reachable(machine, { from, without: isKey })).not.toContain(target);
}

const isOneOf =
  (...types) =>
  ({ type }) =>
    types.includes(type);

describe('a request', () => {
  const isLetThrough = (event) => event.type === 'APPROVED' || event.verdict === 'allow';

  test.each(['retrieving', 'disclosing', 'answered'])('reaches %s only by an allow or an approval', (state) =>
    expectOnlyThrough(isLetThrough, requestMachine, state),
  );

  test('is carried out only by an allow, a challenge or an approval that it spends', () => {
    const isCleared = ({ verdict }) => verdict === 'allow' || verdict === 'challenge';
    expect(reachable(requestMachine, { drafts: false })).toContain('acting');
    expect(reachable(requestMachine, { drafts: false, without: isCleared })).not.toContain('acting');
  });

  test('that was held back needs an approval', () =>
    expectOnlyThrough(isOneOf('APPROVED'), requestMachine, 'disclosing', 'approval-required'));

  test('for a hidden document ends at once, whatever the verdict', () => {
    const states = reachable(requestMachine, { without: (event) => event.isHidden === false });
    expect(states.toSorted()).toEqual(['failed', 'not-found']);
  });
});

describe('a card', () => {
  test('runs only after an approval of an unchanged target', () =>
    expectOnlyThrough((event) => event.isTargetUnchanged, approvalMachine, 'running'));

  test('never runs twice', () => {
    expect(reachable(approvalMachine, { from: 'running' }).toSorted()).toEqual(['done', 'failed', 'unknown']);
  });
});

describe("without the owner's act", () => {
  const statesBeside = (machine, target) => Object.keys(machine.states).filter((state) => state !== target);

  test.each(statesBeside(bondMachine, 'bonded'))('a bond that is %s is never bonded', (from) =>
    expectOnlyThrough(isOneOf('INVITE_PROVED', 'OWNER_JOINED', 'APPROVED'), bondMachine, 'bonded', from),
  );

  test.each(['revoked', 'frozen'])('an older invite does not renew a bond that is %s', (from) => {
    const isNewAct = (event) => event.type === 'OWNER_JOINED' || event.issuedAfterRevocation;
    expectOnlyThrough(isNewAct, bondMachine, 'bonded', from);
  });

  test.each(statesBeside(triggerMachine, 'active'))('a trigger that is %s is never active', (from) =>
    expectOnlyThrough(isOneOf('ENABLE', 'SECRET_SET'), triggerMachine, 'active', from),
  );
});
