import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { TestNode } from '../../../support/node.js';
import { KEY, PATH_WITH_QWEN, serveModel } from '../../../support/scripted-model.js';
import { addWorkspace, inCopy, settled, waitingCard } from './support.js';

test('Qwen Code edits a file, has one command held and another denied', { timeout: 120_000 }, async () => {
  const node = await TestNode.create();
  onTestFinished(() => node.remove());
  await node.up({ env: { PATH: PATH_WITH_QWEN } });
  const workspace = await addWorkspace(node, 'shop');
  const prices = join(workspace, 'prices.txt');
  writeFileSync(prices, 'tea 3\n');
  const { host, requests } = await serveModel([
    ['read_file', { file_path: prices }],
    ['edit', { file_path: prices, old_string: 'tea 3', new_string: 'tea 4' }],
    ['run_shell_command', { command: 'touch approved' }],
    ['run_shell_command', { command: 'ls' }],
    // It shows the model an MCP server's tools on request.
    ['tool_search', { query: 'nuncio status' }],
    ['run_shell_command', { command: 'touch denied' }],
  ]);
  await node.call('agents.add', {
    name: 'qwen',
    host: [host],
    env: [`OPENAI_BASE_URL=http://${host}/v1`, 'OPENAI_MODEL=scripted'],
  });
  await node.call('agents.credential', { name: 'qwen', credential: KEY });
  const { id } = await node.call('run', { agent: 'qwen', workspace, prompt: 'Raise the price of tea.' });

  const held = await waitingCard(node, id);
  expect(held.summary).toContain('touch approved');
  expect(readFileSync(prices, 'utf8')).toBe('tea 3\n');
  expect(existsSync(inCopy(node, id, 'approved'))).toBe(false);
  await node.call('approve', { id: held.id });

  // Left to itself, Qwen Code runs a command that it takes for read-only without asking.
  const readOnly = await waitingCard(node, id);
  expect(readOnly.summary).toMatch(/\bls\b/);
  expect(existsSync(inCopy(node, id, 'approved'))).toBe(true);
  await node.call('approve', { id: readOnly.id });

  const refused = await waitingCard(node, id);
  expect(refused.summary).toContain('touch denied');
  await node.call('deny', { id: refused.id });
  const { state, cards } = await settled(node, id);
  expect(state).toBe('idle');
  await node.call('approve', { id: cards[0].id });
  expect(readFileSync(prices, 'utf8')).toBe('tea 4\n');
  expect(existsSync(join(workspace, 'denied'))).toBe(false);
  expect(JSON.stringify(requests).includes('mcp__nuncio__')).toBe(true);
});
