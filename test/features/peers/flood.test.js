import { expect, onTestFinished, test } from 'vitest';
import { STRANGER_RECORDS_PER_HOUR } from '../../../src/gate/floods.ts';
import { LIMITS } from '../../../src/protocol/limits.ts';
import { upCountingJobs, visitAsStranger } from '../../support/flood.js';
import { TestNode } from '../../support/node.js';
import { signingFriend } from '../../support/signing-peer.js';

const STRANGERS = 48;
const WAVE = 8;
const question = 'When does the ferry leave?';

test('a crowd of fresh keys gets no job, and few cards and audit records, and a friend is still served', async () => {
  const files = { 'trip.md': 'The ferry leaves at nine.' };
  const alice = await TestNode.create({ files, labels: { '.': 'friends' } });
  onTestFinished(() => alice.remove());
  const jobsSoFar = await upCountingJobs(alice);
  const bob = await signingFriend('bob', alice);
  onTestFinished(() => bob.stop());

  const [jobsBefore, start] = [jobsSoFar(), Date.now()];
  const target = { id: alice.id, address: alice.address, question };
  const endings = [];
  // In waves, or on a slow machine most handshakes would time out and the caps would not be reached.
  for (let first = 0; first < STRANGERS; first += WAVE) {
    const visits = Array.from({ length: WAVE }, (_, number) => visitAsStranger(target, first + number));
    endings.push(...(await Promise.all(visits)).flat());
  }
  expect(endings).toEqual(expect.arrayContaining(['summary.read denied', 'bond.join invite-unknown']));
  expect(jobsSoFar()).toBe(jobsBefore);

  const { waitingCards } = await alice.call('status');
  expect(waitingCards).toBeGreaterThan(0);
  expect(waitingCards).toBeLessThanOrEqual(LIMITS.knockCards.unreferred);

  const records = (await alice.audit()).filter(({ actor, kind }) => actor === 'stranger' && kind !== 'flood');
  const cap = STRANGER_RECORDS_PER_HOUR * (1 + (Date.now() - start) / 3_600_000);
  expect(endings.length).toBeGreaterThan(cap);
  expect(records.length).toBeLessThanOrEqual(cap);

  await bob.hangUp();
  expect((await bob.ask(question)).outcome).toBe('answered');
  expect(jobsSoFar()).toBeGreaterThan(jobsBefore);
});
