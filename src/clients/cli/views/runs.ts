import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { RUN_METHODS } from '../../../protocol/catalog/runs.ts';
import { isBusy, RUN_LIMITS, type RunEntry, type RunView } from '../../../protocol/runs.ts';
import type { Client } from '../../../system/control-client.ts';
import { EXIT, type ExitStatus, type Invocation } from '../invocation.ts';
import { localTime, quote, say, styled, table } from '../terminal.ts';
import type { Views } from './view.ts';

function showEntry({ kind, text }: RunEntry, { cards }: RunView): void {
  if (kind === 'text') return quote(text);
  if (kind !== 'card') return say(styled('dim', `${kind}: `), text);
  const waiting = cards.find((card) => card.id === text);
  if (!waiting) return say(styled('dim', 'card: '), text);
  say(styled('yellow', `Card ${text} waits: `), waiting.summary);
  say(`  In another terminal, "nuncio approve ${text}" or "nuncio deny ${text}" answers it.`);
}

function showRun({ id, state, note }: RunView): void {
  say(`Run ${id}: ${state}.`);
  if (note) quote(note);
  if (isBusy(state)) say(`"nuncio runs follow ${id}" follows it, and "nuncio runs stop ${id}" stops it.`);
  if (state === 'idle') say(`"nuncio runs send ${id} TEXT" continues it.`);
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

function leave(run: RunView, invocation: Invocation): ExitStatus {
  invocation.report(run, showRun);
  return EXIT.done;
}

const extend = (command: Command): void => void command.option('--detach', 'Do not follow the run.');

export const runViews: Views<typeof RUN_METHODS> = {
  run: {
    show: showRun,
    extend,
    async run(client, { agent, workspace, prompt, detach }, invocation) {
      const run = await client.call('run', { agent, workspace: resolve(workspace), prompt });
      if (detach) return leave(run, invocation);
      if (!invocation.isJson) say(`Run ${run.id} has started. Ctrl-C leaves it running.`);
      return follow(client, run.id, 0, invocation);
    },
  },
  'runs.list': {
    show({ runs }) {
      if (runs.length === 0) return say('No runs yet. "nuncio run AGENT --workspace DIR PROMPT" starts one.');
      table(
        ['RUN', 'AGENT', 'STATE', 'STARTED', 'BY', 'CARDS', 'WORKSPACE'],
        runs.map(({ id, agent, state, created, author, cards, workspace }) => [
          id,
          agent,
          state,
          localTime(created),
          author,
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
      return detach ? leave(run, invocation) : follow(client, id, after, invocation);
    },
  },
  'runs.stop': { show: showRun },
};
