import { expect, test } from 'vitest';
import { openStore } from '../../src/store/store.ts';

const peer = (id, lastSeen, state = 'bonded') => ({
  id,
  name: id,
  state,
  level: 'friend',
  ceiling: null,
  profile: {},
  transport: id,
  since: 0,
  lastSeen,
});

test('those to greet at start are the latest bonds, and all that may not know the new profile', () => {
  const { peers } = openStore(':memory:');
  for (const each of [
    peer('latest', 90),
    peer('informed', 80),
    peer('silent', 10),
    peer('unseen', null),
    peer('gone', 5, 'revoked'),
  ])
    peers.save(each);
  expect(peers.latestBondedIds(1)).toEqual(['latest']);
  const pages = ['', 'silent', 'unseen'].map((after) => peers.silentSince(50, { after, count: 1 }));
  expect(pages).toEqual([['silent'], ['unseen'], []]);
});

test('a peer that was read is read anew after a change, and after a rollback', () => {
  const { peers, database } = openStore(':memory:');
  peers.save(peer('bob', 1));
  peers.get('bob');
  peers.save(peer('bob', 1, 'revoked'));
  const renewAndFail = () => {
    peers.save(peer('bob', 1));
    expect(peers.get('bob').state).toBe('bonded');
    throw new Error('undone');
  };
  expect(() => database.transaction(renewAndFail)).toThrow('undone');
  expect(peers.get('bob').state).toBe('revoked');
});
