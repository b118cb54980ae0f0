import { readFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { describe, expect, onTestFinished, test } from 'vitest';
import { paceOf } from '../../src/queue/pace.ts';
import { queueSocketOf } from '../../src/sandbox/roles.ts';
import { eventually, start, useFixtureBundles } from '../sandbox/support.js';

useFixtureBundles();

async function connect(places, credentials) {
  const redis = new Redis({
    path: queueSocketOf(places),
    lazyConnect: true,
    retryStrategy: null,
    ...credentials,
  });
  onTestFinished(() => redis.disconnect());
  await redis.on('error', () => {}).connect();
  return redis;
}

/** Logs in to the test's own Valkey with the password that the worker was given. */
function connectAs(role, { places, pidOf }) {
  const { queuePassword } = JSON.parse(readFileSync(`/proc/${pidOf(role)}/root/run/settings.json`, 'utf8'));
  return connect(places, { username: role, password: queuePassword });
}

describe('calls', () => {
  test('that wait together share a job, and each gets its own outcome', async () => {
    const node = await start();
    const questions = ['a', 'refuse', 'abc', 'fail', 'extra field', 'huge', 'x'.repeat(1001), 'ab'];
    const outcomes = await Promise.all(
      questions.map((question) => node.search(question).catch(({ code }) => code)),
    );
    expect(outcomes).toEqual([
      1,
      'invalid-path',
      3,
      'internal',
      'internal',
      'frame-too-large',
      'invalid-input',
      2,
    ]);
    expect(await (await connectAs('vault', node)).get('bull:vault:id')).toBe('1');
  });

  test('of a quick kind pass slow ones that never end', async () => {
    const { processes, search } = await start();
    for (let call = 0; call < 10; call++) processes.vault.call('index', { files: [] }).catch(() => {});
    expect(await search('abc')).toBe(3);
  });

  test('past the backlog are busy, and the rest are answered', async () => {
    const { search } = await start();
    const lengths = Array.from({ length: paceOf('search').backlog }, (_, index) => index % 900);
    const admitted = lengths.map((length) => search('x'.repeat(length)));
    await expect(search('abc')).rejects.toMatchObject({ code: 'busy' });
    expect(await Promise.all(admitted)).toEqual(lengths);
    expect(await search('abc')).toBe(3);
  });

  test('leave no text in Valkey, in errors or in the log, and nothing that grows', async () => {
    const node = await start();
    for (let call = 0; call < 300; call++) await node.search('the secret diary');
    const errors = await Promise.all(
      ['fail', 'refuse'].map((question) => node.search(question).catch(String)),
    );
    const redis = await connectAs('vault', node);
    const lasting = [
      'bull:vault:id',
      'bull:vault:meta',
      'bull:vault:events',
      'bull:brain:meta',
      'bull:tools:meta',
    ];
    await eventually(async () => expect(await redis.info('keyspace')).toContain(`keys=${lasting.length},`));
    const events = await redis.xrange('bull:vault:events', '-', '+');
    expect(events.length).toBeLessThan(150);
    await eventually(() => expect(JSON.stringify(node.logged)).toContain('a search job failed: RangeError'));
    expect(JSON.stringify([events, errors, node.logged])).not.toMatch(/secret|statistics/);
  });

  test('are refused when a worker sends something that is no reply, and it is replaced', async () => {
    const node = await start();
    const redis = await connectAs('vault', node);
    const inFlight = node.search('hang').catch(({ code }) => code);
    await setImmediate();
    await redis.publish('replies:vault', '{"not":"replies"}');
    expect(await inFlight).toBe('unavailable');
    await eventually(async () => expect(await node.search('abc')).toBe(3));
    expect(node.restarted).toEqual(['vault']);
  });
});

describe('access to Valkey', () => {
  test("a worker has its own queue, and neither another's nor the server", async () => {
    const redis = await connectAs('brain', await start());
    expect(await redis.hget('bull:brain:meta', 'opts.maxLenEvents')).toBe('10');
    const refused = [
      ['hgetall', 'bull:vault:meta'],
      ['lpush', 'bull:vault:wait', '1'],
      ['eval', "return redis.call('hgetall', 'bull:vault:meta')", 0],
      ['publish', 'replies:vault', '[]'],
      ['subscribe', 'replies:vault'],
      ['keys', '*'],
      ['scan', 0],
      ['config', 'get', 'dir'],
      ['script', 'flush'],
      ['client', 'list'],
    ];
    for (const command of refused) {
      await expect(redis.call(...command), command[0]).rejects.toThrow(/NOPERM|ACL failure|can't access/);
    }
  });

  test('there is none without a password', async () => {
    const node = await start();
    const anonymous = await connect(node.places, {
      protocol: 2,
      enableReadyCheck: false,
      disableClientInfo: true,
    });
    await expect(anonymous.ping()).rejects.toThrow('NOAUTH');
    expect(await (await connectAs('brain', node)).ping()).toBe('PONG');
  });
});
