import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { toolCallIn } from '../../src/clients/hook/event.ts';
import { TestNode } from '../../test/support/node.js';

const SAMPLE = join(import.meta.dirname, '../agent-calls.jsonl');

/** Moves each call's paths beneath `root`, where each project has a workspace of its own. */
function callsIn(file, root, isFurnished) {
  const text = readFileSync(file, 'utf8');
  const others = isFurnished ? [...text.matchAll(/"file_path": ?"\/(?!tmp\/)(\w+)/g)] : [];
  const tops = new Set(['WORKSPACE', 'HOME', ...others.map(([, top]) => top)]);
  const moved = new RegExp(String.raw`(?<![\w./~-])(?:/(${[...tops].join('|')})\b|~(?=/))`, 'g');
  return text
    .trim()
    .split('\n')
    .map((line) => {
      const workspace = join(root, 'projects', JSON.parse(line).project);
      const placed = line.replaceAll(moved, (_, top = 'HOME') =>
        top === 'WORKSPACE' ? workspace : join(root, top),
      );
      const { agent = 'claude', cwd, tool, input } = JSON.parse(placed);
      return { workspace, call: toolCallIn(agent, { cwd, tool_name: tool, tool_input: input }) };
    });
}

/** Makes what a call shows to have been there: the files that it reads or edits, and a repository that it enters. */
function furnish({ cwd, actions }, root) {
  for (const { type, path = '', text = '', content } of actions) {
    const repository = /^cd (\S+) && git /.exec(text)?.[1];
    if (repository?.startsWith(root)) execFileSync('git', ['init', '-q', repository]);
    const file = resolve(cwd, path);
    const isFile = type !== 'command' && content === undefined && /^[^*]*\/[^/*]+\.\w+$/.test(file);
    if (isFile && !existsSync(file)) write(file, '', root);
  }
}

function write(file, content, root) {
  if (!file.startsWith(`${root}/`)) return;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
}

/** The owner approves each card at once. No command is ever run. */
async function replay(file, { always, isFurnished }, cleanup) {
  const node = await TestNode.create();
  cleanup.defer(() => node.remove());
  const root = join(realpathSync(node.folder), 'machine');
  const calls = callsIn(file, root, isFurnished);
  mkdirSync(join(root, 'HOME'), { recursive: true });
  await node.up({ env: { HOME: join(root, 'HOME') } });
  await node.call('setup.rules');
  for (const path of new Set(calls.map(({ workspace }) => workspace))) {
    execFileSync('git', ['init', '-q', path]);
    await node.call('workspaces.add', { path });
  }
  const asked = calls.flatMap(({ call }) => call ?? []);
  for (const call of asked) {
    mkdirSync(call.cwd, { recursive: true });
    if (isFurnished) furnish(call, root);
  }

  const agent = await node.connectAsAgent();
  let [cards, refused] = [0, 0];
  for (const call of asked) {
    let verdict = await agent.call('toolcall.decide', call);
    if (verdict.decision === 'pending') {
      cards += 1;
      const card = (await node.call('inbox')).items.find(({ id }) => id === verdict.card);
      await node.call('approve', { id: card.id, ...(always && card.always.length > 0 && { always }) });
      verdict = await agent.call('toolcall.decide', call);
    }
    if (verdict.decision !== 'allow') refused += 1;
    else if (isFurnished)
      for (const { path, content } of call.actions)
        if (content !== undefined) write(resolve(call.cwd, path), content, root);
  }
  return `${((100 * cards) / calls.length).toFixed(1)} in 100 (${cards} cards and ${refused} refusals in ${calls.length} calls)`;
}

/** Recorded tool calls, through the hook's reading of them and a real node's decision. */
export async function cards({ dataFolder, cleanup }) {
  const file = dataFolder ? join(dataFolder, 'agent-calls/calls.jsonl') : SAMPLE;
  return {
    input: dataFolder ? 'agent-calls' : 'the model-written sample',
    rows: {
      'starter rules': await replay(file, {}, cleanup),
      'with "always"': await replay(file, { always: true }, cleanup),
      'furnished, starter': await replay(file, { isFurnished: true }, cleanup),
      'furnished, "always"': await replay(file, { always: true, isFurnished: true }, cleanup),
    },
  };
}
