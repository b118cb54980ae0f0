import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { STARTER_RULES } from '../../src/harness/starter-rules.ts';
import { TestNode } from '../support/node.js';
import { codingSession } from './coding-session.js';

test('through a node, with the starter rules and "always", 100 tool calls raise at most five cards', async () => {
  const node = await TestNode.start();
  onTestFinished(() => node.remove());
  const cwd = join(node.folder, 'project');
  mkdirSync(cwd);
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
  expect(calls).toHaveLength(100);
  expect((await node.call('inbox', { all: true })).items.length).toBeLessThanOrEqual(5);
});
