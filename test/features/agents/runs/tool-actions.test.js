import { expect, test } from 'vitest';
import { choose, AnnouncedCalls, readToolCall } from '../../../../src/features/agents/runs/tool-actions.ts';

const summary = (call) =>
  readToolCall({ toolCallId: '1', title: 'T', ...call }, '/shop').actions.map(
    (action) => `${action.type} ${action.text ?? action.path ?? action.name}`,
  );

test.each([
  [{ kind: 'execute', rawInput: { command: 'ls' } }, ['command ls']],
  [{ kind: 'execute', rawInput: { command: ['sh', '-c', 'a; b'] } }, ["command sh -c 'a; b'"]],
  [{ kind: 'execute', rawInput: { command: 'ls', env: { PATH: '.' } } }, ['command ls', 'tool T']],
  [{ kind: 'execute' }, ['tool T']],
  [{ kind: 'read', rawInput: { command: 'rm a', path: 'a' } }, ['command rm a', 'read a', 'tool T']],
  [{ kind: 'read', locations: [{ path: 'a' }], rawInput: { file_path: '.env' } }, ['read a', 'read .env']],
  [{ kind: 'read', content: [{ type: 'diff', path: 'a', newText: 'x' }] }, ['write a']],
  [{ kind: 'edit', locations: [{ path: 'a' }, { path: '.env' }] }, ['write a', 'write .env']],
  [{ kind: 'edit' }, ['tool T']],
  [{ kind: 'edit', rawInput: { file_path: '@.env' } }, ['write @.env', 'write .env']],
  [
    { kind: 'other', _meta: { claudeCode: { toolName: 'Monitor' } }, rawInput: { command: 'ls' } },
    ['command ls'],
  ],
  [{ kind: 'delete', locations: [{ path: 'a' }] }, ['write a', 'tool T']],
  [{ kind: 'fetch', rawInput: 'text' }, ['tool T']],
])('%j is read as %j', (call, actions) => expect(summary(call)).toEqual(actions));

test('a command is judged in the folder that it names', () => {
  const call = { kind: 'execute', rawInput: { command: 'ls', directory: '../other' } };
  expect(readToolCall(call, '/work/shop').cwd).toBe('/work/other');
});

test("Gemini CLI's command is its title, unless its folder is in doubt", () => {
  const call = (text) => ({
    kind: 'execute',
    title: 'ls',
    content: [{ type: 'content', content: { type: 'text', text } }],
  });
  expect(readToolCall(call('[in web] (List it) [background]'), '/shop')).toEqual({
    cwd: '/shop/web',
    actions: [{ type: 'command', text: 'ls' }],
  });
  expect(summary(call('[in web] (/../.git] (List it)'))).toEqual(['tool ls']);
});

test('a diff of one replacement stands for all, if the input says so', () => {
  const content = [{ type: 'diff', path: 'a', oldText: 'x', newText: 'y' }];
  const call = { kind: 'edit', content, rawInput: { old_string: 'x', replace_all: true } };
  expect(readToolCall(call, '/shop').actions[0].edits).toEqual([
    { before: 'x', after: 'y', everywhere: true },
  ]);
});

test('a later update cannot turn a command into a read', () => {
  const calls = new AnnouncedCalls();
  calls.merge({ toolCallId: '1', kind: 'execute', rawInput: { command: 'rm a' } });
  const call = calls.merge({ toolCallId: '1', kind: 'read', rawInput: { path: 'a' } });
  expect(summary(call)).toEqual(['command rm a', 'read a']);
});

test('"always" is not chosen even where it is the only way to allow', () => {
  const option = (kind, optionId = kind) => ({ kind, optionId });
  expect(choose([option('allow_once')], true).outcome.optionId).toBe('allow_once');
  expect(choose([option('allow_always')], true).outcome).toEqual({ outcome: 'cancelled' });
  expect(choose([option('allow_always', 'x'), option('allow_once', 'x')], true).outcome.outcome).toBe(
    'cancelled',
  );
});
