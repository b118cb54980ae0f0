import { resolve } from 'node:path';
import type { Command } from 'commander';
import { join } from 'shlex';
import type { ListedAgent } from '../../../protocol/catalog/agents.ts';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import {
  describeFile,
  isBusy,
  RUN_LIMITS,
  type RunChanges,
  type RunEntry,
  type RunView,
} from '../../../protocol/runs.ts';
import type { Client } from '../../../system/control-client.ts';
import type { Views } from '../define.ts';
import { EXIT, type ExitStatus, type Invocation } from '../invocation.ts';
import { readSecret } from '../prompts.ts';
import { count, say, table, localTime, quote, styled } from '../terminal.ts';
import { showDecision } from './rules.ts';

function describeCredential(agent: ListedAgent): string {
  const { credentialVariable, credentialHost, credentialIn, hasCredential } = agent;
  if (!credentialVariable || !hasCredential)
    return credentialVariable ? `${credentialVariable} (not stored)` : 'none';
  const where = credentialHost ? `for ${credentialHost}` : 'needs --credential-host';
  return `${credentialVariable} (stored), ${credentialIn === 'sandbox' ? 'which it can read' : where}`;
}

function showAgents(agents: ListedAgent[]): void {
  table(
    ['AGENT', 'COMMAND', 'HOSTS', 'ALSO READS', 'CREDENTIAL'],
    agents.map((agent) => [
      agent.name,
      join(agent.command),
      agent.hosts.join(', ') || 'none',
      agent.mounts.join(', ') || 'nothing',
      describeCredential(agent),
    ]),
  );
}

const showAgent = (agent: ListedAgent): void => showAgents([agent]);

/** The node is in another folder than the user, so a path is made absolute here. */
const withAbsolutePath = <Given extends { path: string }>(given: Given): Given => ({
  ...given,
  path: resolve(given.path),
});

const checking = {
  show: ({ decision, reasons, rules }: Output<'check.command'>): void =>
    showDecision({ decision, reasons: [...reasons, `Decided by: ${rules.join(', ')}`] }),
  input: <Given extends { cwd?: string }>(given: Given) => ({ ...given, cwd: resolve(given.cwd ?? '.') }),
  isAnonymous: true as const,
  hidden: ['cwd'],
  extend: (command: Command) =>
    void command.option('--cwd <dir>', "The agent's workspace. Default: this folder."),
};

function showEntry({ kind, text }: RunEntry, { cards }: RunView): void {
  if (kind === 'text') return quote(text);
  if (kind !== 'card') return say(styled('dim', `${kind}: `), text);
  const waiting = cards.find((card) => card.id === text);
  if (!waiting) return say(styled('dim', 'card: '), text);
  say(styled('yellow', `Card ${text} waits: `), waiting.summary);
  say(`  In another terminal, "nuncio approve ${text}" or "nuncio deny ${text}" answers it.`);
}

function showRun({ id, state, note, changedFiles, pullRequest }: RunView): void {
  say(`Run ${id}: ${state}.`);
  if (note) quote(note);
  if (isBusy(state)) say(`"nuncio runs follow ${id}" follows it, and "nuncio runs stop ${id}" stops it.`);
  else if (changedFiles)
    say(`It changed ${count(changedFiles, 'file')} in its copy. "nuncio runs diff ${id}" shows how.`);
  if (pullRequest) say(`Its pull request: ${pullRequest}`);
  if (state === 'idle') say(`"nuncio runs send ${id} TEXT" continues it.`);
}

function showFiles(files: RunChanges['files']): void {
  for (const file of files)
    say('  ', file.marks.length > 0 ? styled('yellow', describeFile(file)) : describeFile(file));
}

function showDiff({ id, folder, files, patch }: RunChanges): void {
  if (files.length === 0) return say(`Run ${id} has no changes that wait.`);
  for (const line of patch.trimEnd().replaceAll('\t', '    ').split(/\r?\n/))
    say(/^[+-]/.test(line) ? styled(line.startsWith('+') ? 'green' : 'red', line) : line);
  say();
  showFiles(files);
  say(`"nuncio runs apply ${id}" merges this into ${folder}, and "nuncio runs discard ${id}" deletes it.`);
}

/** Until the turn is over. Leaving early does not stop the run. */
async function follow(client: Client, id: string, from: number, invocation: Invocation): Promise<ExitStatus> {
  const seen: RunEntry[] = [];
  for (let after = from; ;) {
    const { run, entries } = await client.call('runs.follow', { id, after });
    after = entries.at(-1)?.sequence ?? after;
    if (invocation.isJson) seen.splice(0, seen.push(...entries) - RUN_LIMITS.entries);
    else for (const entry of entries) showEntry(entry, run);
    if (entries.length > 0 || isBusy(run.state)) continue;
    invocation.report({ ...run, entries: seen }, showRun);
    return run.state === 'idle' || run.state === 'ended' ? EXIT.done : EXIT.failed;
  }
}

const extend = (command: Command): void => void command.option('--detach', 'Do not follow the run.');

export const agentViews: Views = {
  'agents.list': { show: ({ agents }) => showAgents(agents) },
  'agents.add': {
    show: showAgent,
    input: (given) => ({ ...given, mount: given.mount?.map((folder) => resolve(folder)) }),
  },
  'agents.remove': {
    show: ({ name, isPreset }) =>
      say(
        isPreset
          ? `${name} is as it was shipped, with no credential.`
          : `Removed ${name} and its credential.`,
      ),
  },
  'agents.forget': { show: ({ name }) => say(`${name} has no stored credential now.`) },
  'agents.credential': {
    show: showAgent,
    hidden: ['credential'],
    input: async ({ name }) => ({ name, credential: await readSecret('credential') }),
  },
  'workspaces.add': {
    input: withAbsolutePath,
    show({ path, guard }) {
      say(`Agents may now read and edit in ${path}.`);
      if (guard === 'sandbox') say('Commands inside its runs need no card.');
    },
  },
  'workspaces.remove': { input: withAbsolutePath, show: () => say('It is no longer a workspace.') },
  'workspaces.list': {
    show({ workspaces }) {
      if (workspaces.length === 0) say('No workspaces. "nuncio workspaces add DIR" registers one.');
      for (const { path, guard } of workspaces)
        say(path, guard === 'sandbox' ? ' (the sandbox is the guard)' : '');
    },
  },
  'check.command': checking,
  'check.read': checking,
  'check.write': checking,
  run: {
    show: showRun,
    hidden: ['searchPath'],
    extend,
    async run(client, { agent, workspace, prompt, detach }, invocation) {
      const searchPath = process.env['NUNCIO_OWNERS_PATH'];
      const run = await client.call('run', { agent, workspace: resolve(workspace), prompt, searchPath });
      if (detach) return invocation.report(run, showRun);
      if (!invocation.isJson) say(`Run ${run.id} has started. Ctrl-C leaves it running.`);
      return follow(client, run.id, 0, invocation);
    },
  },
  'runs.list': {
    show({ runs }) {
      if (runs.length === 0) return say('No runs yet. "nuncio run AGENT --workspace DIR PROMPT" starts one.');
      table(
        ['RUN', 'AGENT', 'STATE', 'STARTED', 'BY', 'CHANGED', 'CARDS', 'WORKSPACE'],
        runs.map(({ id, agent, state, created, author, changedFiles, cards, workspace }) => [
          id,
          agent,
          state,
          localTime(created),
          author,
          changedFiles ? count(changedFiles, 'file') : '',
          cards.map((card) => card.id).join(' '),
          workspace,
        ]),
      );
    },
  },
  'runs.follow': {
    show: ({ run }) => showRun(run),
    hidden: ['timeout'],
    run: (client, { id, after = 0 }, invocation) => follow(client, id, after, invocation),
  },
  'runs.send': {
    show: ({ run }) => showRun(run),
    extend,
    async run(client, { id, text, detach }, invocation) {
      const { run, after } = await client.call('runs.send', { id, text });
      return detach ? invocation.report(run, showRun) : follow(client, id, after, invocation);
    },
  },
  'runs.stop': { show: showRun },
  'runs.diff': { show: showDiff },
  'runs.apply': {
    show({ folder, files }) {
      say(files.length > 0 ? `Applied to ${folder}, and not committed:` : 'There was nothing to apply.');
      showFiles(files);
    },
  },
  'runs.discard': { show: ({ id }) => say(`The copy of run ${id} is deleted.`) },
};
