import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import pino from 'pino';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { HANDLERS } from '../../../src/core/tables.ts';
import { createDispatch } from '../../../src/features/access/dispatch.ts';
import { Trial } from '../../../src/gate/call.ts';
import { Gate } from '../../../src/gate/gate.ts';
import { OWNER } from '../../../src/gate/principal.ts';
import { NuncioError } from '../../../src/protocol/errors.ts';
import { openStore } from '../../../src/store/store.ts';
import { codeOf } from './support.js';
import { newFolder } from '../../support/folders.js';

let folder, core;
beforeEach(() => {
  folder = newFolder('nuncio-acts');
  core = { store: openStore(join(folder, 'store.sqlite')), log: pino({ level: 'silent' }) };
  core.gate = new Gate({ ...core, onRecord() {} });
});
afterEach(() => {
  core.store.database.close();
  rmSync(folder, { recursive: true });
});

const call = (handlers, name, input) => createDispatch(core, { handlers })(OWNER, name, input);
const write = ({ store }) => store.facts.set('isPaused', true);
const fail = () => {
  throw new NuncioError('unavailable');
};
const decisions = () => core.store.audit.find({}).map(({ decision }) => decision);

test.each([
  ['writes and throws', 'unavailable', (seen) => [write(seen), fail()]],
  ['writes, waits and throws', 'internal', async (seen) => [write(seen), await setImmediate(), fail()]],
  [
    'waits, writes, waits and throws',
    'internal',
    async (seen) => [await setImmediate(), write(seen), await setImmediate(), fail()],
  ],
  [
    'waits after a transaction of its own',
    'internal',
    async (seen) => [seen.store.database.transaction(() => write(seen)), await setImmediate(), fail()],
  ],
  ['writes and returns a promise', 'internal', (seen) => Promise.resolve(write(seen)).then(fail)],
  ['throws in the writes that it returns', 'unavailable', async (seen) => () => [write(seen), fail()]],
  [
    'waits in the writes that it returns',
    'internal',
    async (seen) => async () => [write(seen), await setImmediate(), fail()],
  ],
])('a handler that %s keeps nothing', async (_name, code, pause) => {
  expect(await codeOf(call({ pause }, 'pause'))).toBe(code);
  expect(core.store.facts.get('isPaused')).toBeFalsy();
  expect(decisions().at(-1)).toBe('deny');
});

test.each([
  ['at once', write],
  ['after it has waited', async (seen) => setImmediate(() => write(seen))],
])('a handler that writes %s is kept, with one record', async (_name, pause) => {
  await call({ pause }, 'pause');
  expect([core.store.facts.get('isPaused'), decisions()]).toEqual([true, ['allow']]);
});

test('a rollback takes the record and the announced effects with it', async () => {
  const effects = [];
  const announce = ({ store }) => store.database.afterCommit(() => effects.push(decisions()));
  await codeOf(call({ pause: (seen) => [announce(seen), fail()] }, 'pause'));
  await call({ pause: announce }, 'pause');
  expect(effects).toEqual([['deny', 'allow']]);
});

test('a trial that the node does not take is undone, and the node follows the store again', async () => {
  const applied = [];
  const pause = async (seen) =>
    new Trial(
      () => {
        write(seen);
        return () => seen.store.facts.set('isPaused', false);
      },
      async () => [applied.push(seen.store.facts.get('isPaused')), fail()],
    );
  expect(await codeOf(call({ pause }, 'pause'))).toBe('unavailable');
  expect(applied).toEqual([true, false]);
});

test('a node that cannot start to relay is not left set to', async () => {
  core.running = { link: { reconfigure: async () => fail() } };
  expect(await codeOf(call(HANDLERS, 'relay.serve'))).toBe('unavailable');
  expect(core.store.facts.get('servesRelay')).toBe(false);
});
