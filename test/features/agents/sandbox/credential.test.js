import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { agentNamed, credentialHostOf } from '../../../../src/features/agents/presets.ts';
import { replacing } from '../../../../src/features/agents/sandbox/credential.ts';
import { checkedHostPattern, covers, destinationOf } from '../../../../src/features/agents/sandbox/hosts.ts';

test('a secret is replaced wherever the chunks are cut, and nothing else changes', async () => {
  const bytes = Buffer.from('é sksk-secret, sk-secret sk-sec');
  for (let size = 1; size <= bytes.length; size += 1) {
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
      bytes.subarray(index * size, (index + 1) * size),
    );
    expect(await text(Readable.from(chunks).pipe(replacing(['sk-secret'], 'X')))).toBe('é skX, X sk-sec');
  }
});

test.each([
  ['claude', {}, 'api.anthropic.com:443'],
  ['opencode', {}, 'opencode.ai:443'],
  ['claude', { hosts: ['registry.example:443', 'api.anthropic.com:443'] }, 'api.anthropic.com:443'],
  [
    'qwen',
    { hosts: ['a.example:443', '127.0.0.1:8080'], env: { OPENAI_BASE_URL: 'http://127.0.0.1:8080/v1' } },
    '127.0.0.1:8080',
  ],
  ['opencode', { hosts: ['opencode.ai:443', 'a.example:443'], credentialVariable: 'A_KEY' }, 'a.example:443'],
  ['mine', { hosts: ['a.example:443'] }, 'a.example:443'],
  ['mine', { hosts: ['a.example:443', 'b.example:443'] }, undefined],
  ['mine', { hosts: ['*.a.example:443'] }, undefined],
])('the credential of %s with %j is for %s', (name, changes, host) => {
  const core = { store: { facts: { get: () => ({ [name]: changes }) } } };
  expect(credentialHostOf(agentNamed(core, name))).toBe(host);
});

test('a wildcard covers the names beneath one domain, on one port', () => {
  const pattern = checkedHostPattern('*.Example.co.uk');
  const covered = ['a.example.co.uk', 'a.b.example.co.uk.'];
  const others = ['example.co.uk', 'badexample.co.uk', 'a.example.co.uk:22', 'a.example.co.uk.other.example'];
  expect([...covered, ...others].filter((host) => covers(pattern, destinationOf(host)))).toEqual(covered);
});

test.each([
  '*',
  '*:443',
  '*.*',
  '*.com',
  '*.com.',
  '*.co.uk',
  '*.github.io',
  '*example.com',
  'a.*.com',
  '*.1.2.3.4',
])('%s is too wide', (pattern) =>
  expect(() => checkedHostPattern(pattern)).toThrow(expect.objectContaining({ code: 'invalid-input' })),
);
