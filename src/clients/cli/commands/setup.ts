import { fileURLToPath } from 'node:url';
import { Argument } from 'commander';
import { NuncioError } from '../../../protocol/errors.ts';
import { HOST_NAMES, type HostName } from '../../../protocol/hook-hosts.ts';
import { STARTER_RULES } from '../../../protocol/starter-rules.ts';
import {
  allowsTerminals,
  codexConfigBeside,
  forbidTerminals,
  NO_TERMINALS,
} from '../../../system/agent-settings/codex-config.ts';
import { hookCommand, hookGroup, HOSTS, settingsFile } from '../../../system/agent-settings/hook-entry.ts';
import { removeHookFrom, SettingsFile } from '../../../system/agent-settings/settings-file.ts';
import { RemoteError, type Client } from '../../../system/control-client.ts';
import type { Define } from '../define.ts';
import { EXIT, type ExitStatus, type Invocation } from '../invocation.ts';
import { confirm } from '../prompts.ts';
import { connectToUrl } from '../remote.ts';
import { mutter, say } from '../terminal.ts';
import { proveBlocking } from './prove-hook.ts';

interface Given {
  agent: HostName;
  user?: boolean;
  yes?: boolean;
  starterRules?: boolean;
  undo?: boolean;
}

const fileFor = ({ agent, user }: Given): string => settingsFile(agent, user ? undefined : process.cwd());

/** A node that is reached through NUNCIO_URL cannot see the file, so it only says who the owner is. */
async function removeHook(
  { remote, credentials }: Invocation,
  client: Client,
  given: Given,
): Promise<boolean> {
  const { agent } = given;
  const file = fileFor(given);
  if (!remote) return (await client.call('setup.undo', { agent, file })).removed;
  if (!(await credentials.isOwner()))
    throw new NuncioError('owner-only', 'Only the owner may remove or replace the hook.');
  return removeHookFrom(file, agent);
}

async function undo(invocation: Invocation, given: Given): Promise<ExitStatus> {
  const client = await invocation.connect({ worksOffline: true });
  const file = fileFor(given);
  const removed = await removeHook(invocation, client, given);
  invocation.report({ file, removed }, () =>
    say(removed ? `Took the hook out of ${file}.` : `${file} holds no hook of Nuncio's.`),
  );
  return EXIT.done;
}

async function install(invocation: Invocation, given: Given): Promise<ExitStatus> {
  const { agent } = given;
  const { home, remote } = invocation;
  const { event, afterwards } = HOSTS[agent];
  const tell = invocation.isJson ? mutter : say;
  const isAsking = process.stdin.isTTY && !given.yes;
  const file = fileFor(given);
  const command = hookCommand(
    agent,
    fileURLToPath(new URL('hook.js', import.meta.url)),
    remote?.url ?? home.root,
    remote?.tokenFile,
  );
  const group = hookGroup(agent, command);
  const installed = new SettingsFile(file, event).installed();
  const client = await invocation.connect({ worksOffline: true });
  // With a token that does not work, the hook would block everything.
  if (remote) (await connectToUrl(remote)).close();

  const config = codexConfigBeside(file);
  const needsConfig = agent === 'codex' && allowsTerminals(config);
  const changed = !installed.includes(JSON.stringify(group));
  if (needsConfig) tell(`No hook sees what Codex types into a terminal, so ${config} gets: ${NO_TERMINALS}`);
  if (changed) {
    tell(`This goes under hooks.${event} in ${file}:`);
    for (const line of JSON.stringify(group, null, 2).split('\n')) tell(`  ${line}`);
    if (isAsking && !(await confirm('Install it?'))) throw new NuncioError('denied', 'Nothing was changed.');
    // Replacing a hook is as much the owner's decision as removing it.
    if (installed.length > 0) await removeHook(invocation, client, given);
    const settings = new SettingsFile(file, event);
    settings.install(group);
    settings.save();
  }
  if (agent === 'codex') forbidTerminals(config);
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
  if (given.starterRules || offersRules)
    tell(`The starter rules allow: ${STARTER_RULES.map(({ pattern }) => pattern).join(', ')}.`);
  else if (!remote) tell('Add --starter-rules to let read-only commands run without asking.');
  if (given.starterRules || (offersRules && (await confirm('Add them?'))))
    await request('Adding the starter rules', client.call('setup.rules', {}));

  const proof = proveBlocking(agent, command, remote ? '/' : home.key);
  invocation.report({ file, command, changed, cards, proof }, () => {
    say(`Tried the hook on a read of the node's key. It was blocked: ${proof}`);
    say(afterwards);
  });
  return EXIT.done;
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
    .option('--starter-rules', 'Also allow read-only commands.')
    .option('--undo', 'Take the hook out again. Only the owner may.');
}
