import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { STARTER_RULES } from '../../../src/protocol/starter-rules.ts';
import { TestNode } from '../../support/node.js';
import { codingSession } from './coding-session.js';

test('through a node, with the starter rules and "always", 100 tool calls raise at most five cards', async () => {
  const node = await TestNode.start();
  onTestFinished(() => node.remove());
  const cwd = join(node.folder, 'project');
  for (const folder of ['src/store', 'test', 'web/src']) mkdirSync(join(cwd, folder), { recursive: true });
  writeFileSync(join(cwd, '.env'), 'KEY=hidden');
  writeFileSync(join(cwd, '.gitignore'), '.env\n');
  execFileSync('git', ['init', '-q', cwd]);
  await node.call('workspaces.add', { path: cwd });
  for (const rule of STARTER_RULES) await node.call('rules.add', { effect: 'allow', ...rule });
  const agent = await node.connectAsAgent();
  const calls = codingSession(cwd);
  for (const actions of calls) {
    const decide = () => agent.call('toolcall.decide', { agent: 'test', cwd, actions });
    let verdict = await decide();
    if (verdict.decision === 'pending') {
      await node.call('approve', { id: verdict.card, always: true });
      verdict = await decide();
    }
    expect(verdict.decision).toBe('allow');
  }
  const search = [{ type: 'command', text: 'grep -r KEY .' }];
  expect(await agent.call('toolcall.decide', { agent: 'test', cwd, actions: search })).toEqual({
    decision: 'deny',
    reason: expect.stringMatching(/--exclude=\.env.*rules decide\.$/),
  });
  expect(calls).toHaveLength(100);
  expect((await node.call('inbox', { all: true })).items.length).toBeLessThanOrEqual(5);
});
