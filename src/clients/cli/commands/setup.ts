import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Argument } from 'commander';
import { NuncioError } from '../../../protocol/errors.ts';
import { BLOCKED, type HostName, HOST_NAMES } from '../../../protocol/hook-hosts.ts';
import { STARTER_RULES_IN_WORDS } from '../../../protocol/starter-rules.ts';
import { SECOND } from '../../../protocol/time.ts';
import {
  allowsTerminals,
  codexConfigBeside,
  forbidTerminals,
  NO_TERMINALS,
} from '../../../system/agent-settings/codex-config.ts';
import { geminiPolicyFile, writeGeminiPolicy } from '../../../system/agent-settings/gemini-policy.ts';
import { excludeFromGit, isTracked } from '../../../system/agent-settings/git-exclude.ts';
import { HOSTS, hookCommand, hookGroup, settingsFiles } from '../../../system/agent-settings/hook-entry.ts';
import { removeHookFrom, SettingsFile } from '../../../system/agent-settings/settings-file.ts';
import { RemoteError, type Client } from '../../../system/control-client.ts';
import { DEFAULT_WAIT_SECONDS, runHook } from '../../hook/hook.ts';
import type * as McpBundle from '../../mcp/main.ts';
import type { Define } from '../define.ts';
import { Invocation, connectToUrl } from '../invocation.ts';
import { confirm } from '../prompts.ts';
import { mutter, say } from '../terminal.ts';

/** Runs the installed command on a call that is always denied, a read of a path that holds the node's key, and returns its reason. */
function proveBlocking(host: HostName, command: string, path: string): string {
  const event = {
    hook_event_name: HOSTS[host].event,
    cwd: process.cwd(),
    tool_name: host === 'claude' ? 'Read' : 'read_file',
    tool_input: { file_path: path },
  };
  const { status, stdout, stderr } = spawnSync(command, {
    shell: true,
    input: JSON.stringify(event),
    encoding: 'utf8',
    timeout: 20 * SECOND,
  });
  if (status === BLOCKED && stdout.includes('"deny"')) return stderr.trim();
  throw new NuncioError(
    'internal',
    "The hook is installed, but did not answer a read of the node's key with a refusal.",
    `Do not rely on it. ${stderr.trim()}`,
  );
}

interface Given {
  agent: HostName;
  user?: boolean;
  yes?: boolean;
  starterRules?: boolean;
  undo?: boolean;
}

const filesFor = ({ agent, user }: Given): [string, ...string[]] =>
  settingsFiles(agent, user ? undefined : process.cwd());

const hooksIn = (file: string, agent: HostName): string[] =>
  new SettingsFile(file, HOSTS[agent].event).installed();

function refuseIfCommitted(file: string, { agent, user }: Given): void {
  if (user || !isTracked(process.cwd(), file)) return;
  const first = hooksIn(file, agent).length > 0 ? `"nuncio setup ${agent} --undo", then ` : '';
  throw new NuncioError(
    'unusable-output',
    `${file} is in git, and the hook would block every call on another machine.`,
    `Nothing was changed. Run ${first}"nuncio setup ${agent} --user", and "nuncio workspaces add ." for this folder.`,
  );
}

/** A node that is reached through NUNCIO_URL cannot see the file, so it only says who the owner is. */
async function removeHook(
  { remote, credentials }: Invocation,
  client: Client,
  agent: HostName,
  file: string,
): Promise<boolean> {
  if (!remote) return (await client.call('setup.undo', { agent, file })).removed;
  if (!(await credentials.isOwner()))
    throw new NuncioError('owner-only', 'Only the owner may remove or replace the hook.');
  return removeHookFrom(file, agent);
}

async function undo(invocation: Invocation, given: Given): Promise<void> {
  const client = await invocation.connect({ worksOffline: true });
  const files = filesFor(given);
  const holding = files.filter((file) => hooksIn(file, given.agent).length > 0);
  const [file = files[0], ...others] = holding;
  const removed = await removeHook(invocation, client, given.agent, file);
  for (const other of others) await removeHook(invocation, client, given.agent, other);
  invocation.report({ file, removed }, () =>
    say(removed ? `Took the hook out of ${holding.join(' and ')}.` : `${file} holds no hook of Nuncio's.`),
  );
}

async function install(invocation: Invocation, given: Given): Promise<void> {
  const { agent } = given;
  const { home, remote } = invocation;
  const { event, afterwards } = HOSTS[agent];
  const tell = invocation.isJson ? mutter : say;
  const isAsking = process.stdin.isTTY && !given.yes;
  const [file, ...others] = filesFor(given);
  refuseIfCommitted(file, given);
  const command = hookCommand(
    agent,
    fileURLToPath(new URL('hook.js', import.meta.url)),
    remote?.url ?? home.root,
    remote?.tokenFile,
  );
  const group = hookGroup(agent, command);
  const installed = hooksIn(file, agent);
  const outdated = others.filter((other) => hooksIn(other, agent).length > 0);
  const client = await invocation.connect({ worksOffline: true });
  // With a token that does not work, the hook would block everything.
  if (remote) (await connectToUrl(remote)).close();

  const config = codexConfigBeside(file);
  const needsConfig = agent === 'codex' && allowsTerminals(config);
  const ownFiles = needsConfig && !existsSync(config) ? [file, config] : [file];
  const changed = !installed.includes(JSON.stringify(group));
  if (needsConfig) tell(`No hook sees what Codex types into a terminal, so ${config} gets: ${NO_TERMINALS}`);
  if (agent === 'gemini')
    tell(
      `So that Gemini CLI does not ask again about what Nuncio has allowed, a rule goes in ${geminiPolicyFile()}.`,
    );
  for (const other of outdated) tell(`The hook comes out of ${other}, which projects commit.`);
  if (changed) {
    tell(`This goes under hooks.${event} in ${file}:`);
    for (const line of JSON.stringify(group, null, 2).split('\n')) tell(`  ${line}`);
    if (isAsking && !(await confirm('Install it?'))) throw new NuncioError('denied', 'Nothing was changed.');
  }
  // Replacing a hook is as much the owner's decision as removing it.
  for (const old of changed && installed.length > 0 ? [...outdated, file] : outdated)
    await removeHook(invocation, client, agent, old);
  if (changed) {
    const settings = new SettingsFile(file, event);
    settings.install(group);
    settings.save();
  }
  if (agent === 'codex') forbidTerminals(config);
  if (agent === 'gemini') writeGeminiPolicy();
  for (const own of given.user ? [] : ownFiles) {
    const list = excludeFromGit(process.cwd(), own);
    if (list) tell(`Git now ignores ${own}, by a line in ${list}.`);
  }
  tell(changed ? 'Installed.' : `The hook is already in ${file}.`);

  const cards: string[] = [];
  async function request(what: string, call: Promise<unknown>): Promise<void> {
    try {
      await call;
      tell(`${what}: done.`);
    } catch (error) {
      if (!(error instanceof RemoteError)) throw error;
      if (error.card) cards.push(error.card);
      tell(
        `${what}: ${error.card ? `waits for "nuncio approve ${error.card}".` : `not done. ${error.message}`}`,
      );
    }
  }
  const path = process.cwd();
  if (remote) tell("The node cannot see this machine's files, so each file and command will ask.");
  if (
    !remote &&
    !given.user &&
    (!isAsking || (await confirm('Let agents read and edit in this folder without asking?')))
  )
    await request(`Registering ${path} as a workspace`, client.call('workspaces.add', { path }));
  const offersRules = isAsking && !remote;
  if (given.starterRules || offersRules) for (const line of STARTER_RULES_IN_WORDS.split('\n')) tell(line);
  else if (!remote)
    tell('Add --starter-rules to let reading commands, tests, builds and commits run without asking.');
  if (given.starterRules || (offersRules && (await confirm('Add them?'))))
    await request('Adding the starter rules', client.call('setup.rules', {}));

  const proof = proveBlocking(agent, command, remote ? '/' : home.key);
  invocation.report({ file, command, changed, cards, proof }, () => {
    say(`Tried the hook on a read of the node's key. It was blocked: ${proof}`);
    say(afterwards);
  });
}

export function addSetup(define: Define): void {
  const about = {
    words: 'setup',
    description: "Install the hook that brings a coding agent's tool calls to this node.",
    example: 'setup claude --starter-rules',
  };
  define<Given>(about, (invocation, given) => (given.undo ? undo : install)(invocation, given))
    .addArgument(new Argument('<agent>', 'Whose settings to change.').choices(HOST_NAMES))
    .option('--user', "In the user's settings, for every project. Default: this folder's.")
    .option('--yes', 'Install, and register this folder as a workspace, without asking.')
    .option('--starter-rules', 'Also allow reading commands, tests, builds and commits.')
    .option('--undo', 'Take the hook out again. Only the owner may.');
}

export function addHook(define: Define): void {
  const about = {
    words: 'hook',
    description: "Decide the tool call in a coding agent's event on standard input. Exit status 2 blocks it.",
    example: 'hook claude < event.json',
  };
  define<{ agent: string; wait: number }>(about, ({ home, remote }, { agent, wait }) =>
    runHook(agent, remote ?? home.controlSocket, wait),
  )
    .argument('<agent>', 'One of: claude, codex, gemini.')
    .option('--wait <seconds>', 'How long to wait for the owner.', Number, DEFAULT_WAIT_SECONDS);
}

export function addMcp(define: Define): void {
  const about = {
    words: 'mcp',
    description: "Serve this node's methods to an agent, as MCP tools on standard input and output.",
    example: 'mcp',
  };
  define(about, async ({ home, remote, credentials }) => {
    const { serveMcp } = (await import(new URL('mcp.js', import.meta.url).href)) as typeof McpBundle;
    // A connection for each call outlives any restart of the node.
    await serveMcp(async (method, input, signal) => {
      const invocation = new Invocation({ home: home.root }, credentials);
      const client = await (remote ? connectToUrl(remote) : invocation.connect({ isAnonymous: true }));
      signal.addEventListener('abort', () => client.close());
      return client.call(method, input).finally(() => client.close());
    });
  });
}
