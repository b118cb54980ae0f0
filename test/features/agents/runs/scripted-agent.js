// An Agent Client Protocol agent that takes each prompt as a JSON list of steps, and says what came of each.
import { spawn, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';

const OPTIONS = ['allow_always', 'allow_once', 'reject_always', 'reject_once'];
const answers = new Map();
const seen = {};

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const update = (fields) => send({ method: 'session/update', params: { sessionId: 'one', update: fields } });
const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });

function request(method, params) {
  const id = answers.size + 1;
  send({ id, method, params: { sessionId: 'one', ...params } });
  return new Promise((resolve) => answers.set(id, resolve));
}

const STEPS = {
  say,
  sayKey: () => say(`I was given ${process.env.SCRIPTED_KEY} today.`),
  report: () => say(JSON.stringify(seen)),
  announce: (call) => update({ sessionUpdate: 'tool_call', title: 'A call', ...call }),
  async ask(toolCall) {
    const options = OPTIONS.map((kind) => ({ optionId: kind, name: kind, kind }));
    const { result } = await request('session/request_permission', { toolCall, options });
    say(result.outcome.optionId);
  },
  askToWrite: (path, length) =>
    STEPS.ask({
      toolCallId: 'write',
      kind: 'edit',
      content: [{ type: 'diff', path, newText: 'x'.repeat(length) }],
    }),
  request: async (method, params) => say(String((await request(method, params)).error.code)),
  nuncio: (...words) => say(spawnSync('nuncio', [...words, '--json'], { encoding: 'utf8' }).stdout),
  async mcp(name) {
    const [{ command, args }] = seen.mcpServers;
    const server = spawn(command, args, { env: {}, stdio: ['pipe', 'pipe', 'inherit'] });
    const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
    const call = async (method, params) => {
      server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: method, method, params })}\n`);
      return (await lines.next()).value;
    };
    const clientInfo = { name: 'scripted', version: '1' };
    await call('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
    say(await call('tools/call', { name, arguments: {} }));
    server.stdin.end();
  },
  sh: (script) => say(spawnSync('sh', ['-ec', `exec 2>&1; ${script}`], { encoding: 'utf8' }).stdout.trim()),
  child: (script) => void spawn('sh', ['-c', script], { detached: true, stdio: 'ignore' }),
  longLine: (length) => void process.stdout.write('x'.repeat(length)),
  hang: () => new Promise(() => {}),
  exitOn: (file) => void setInterval(() => existsSync(file) && process.exit(), 20).unref(),
};

const METHODS = {
  initialize({ clientCapabilities }) {
    Object.assign(seen, { clientCapabilities });
    return { protocolVersion: 1, agentCapabilities: { loadSession: true } };
  },
  'session/new'({ mcpServers }) {
    Object.assign(seen, { mcpServers });
    return { sessionId: 'one' };
  },
  'session/load'({ sessionId }) {
    seen.loaded = sessionId;
    say('A replay of what was said before.');
    return {};
  },
  async 'session/prompt'({ prompt }) {
    // A trigger puts a warning before its prompt.
    const script = prompt[0].text.split('\n\n').at(-1);
    const steps = script.startsWith('[') ? JSON.parse(script) : [['say', prompt[0].text]];
    for (const [step, ...values] of steps) await STEPS[step](...values);
    return { stopReason: 'end_turn' };
  },
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const message = JSON.parse(line);
  if (!message.method) answers.get(message.id)(message);
  else if (METHODS[message.method])
    send({ id: message.id, result: await METHODS[message.method](message.params) });
});
