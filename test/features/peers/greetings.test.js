import { expect, onTestFinished, test } from 'vitest';
import { TestNode } from '../../support/node.js';
import { newSender } from '../../support/signing-peer.js';

test('a new address is told to more bonds than are greeted at once', async () => {
  const alice = await TestNode.create();
  onTestFinished(() => alice.remove());
  const senders = Array.from({ length: 103 }, (_, number) => newSender(`peer-${number}`));
  const standing = { state: 'bonded', level: 'friend', ceiling: null, since: 0, lastSeen: 1 };
  alice.withStore(({ peers, database }) =>
    database.transaction(() => {
      for (const { id, profile, transport } of senders)
        peers.save({ id, name: profile.name, profile, transport, ...standing });
    }),
  );
  await alice.up();
  const greeted = async () =>
    new Set((await alice.audit()).flatMap(({ intent, peer }) => (intent === 'peer.hello' ? peer : [])));
  await expect.poll(greeted).toEqual(new Set(senders.map(({ id }) => id)));
});
