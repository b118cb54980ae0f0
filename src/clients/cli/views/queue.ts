import type { Command } from 'commander';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import type { QUEUE_METHODS } from '../../../protocol/catalog/queue.ts';
import { EXIT } from '../invocation.ts';
import { readSecret, readUserFile } from '../prompts.ts';
import { say } from '../terminal.ts';
import type { Views } from './view.ts';

export interface ServerFiles {
  urlFile?: string;
  caFile?: string;
}

export function addServerOptions(command: Command): void {
  command
    .option('--url-file <file>', 'A file that holds the rediss:// URL. Default: ask, or read standard input.')
    .option('--ca-file <file>', "The only certificate authority to trust, as PEM. Default: Node's own list.");
}

export async function readServer({
  urlFile,
  caFile,
}: ServerFiles): Promise<{ url: string; authority?: string }> {
  return {
    url: urlFile ? readUserFile(urlFile, 'the URL file') : await readSecret("queue server's URL"),
    ...(caFile ? { authority: readUserFile(caFile, 'the CA file') } : {}),
  };
}

function show({ server, trouble, workers, answered, takenBack }: Output<'queue.status'>): void {
  if (!server) return say('Every job stays on this machine.');
  say(`The Brain's jobs go to ${server}: ${answered} calls answered there, ${takenBack} taken back.`);
  for (const { id, jobs } of workers) say(`  worker ${id}  ${jobs} jobs`);
  if (trouble) say(`Not in use now. ${trouble}`);
}

export const queueViews: Views<typeof QUEUE_METHODS> = {
  'queue.status': {
    show(status) {
      show(status);
      if (status.workers.length > 0) return;
      say("For more machines, a server needs TLS and these lines, with each password's SHA-256 filled in:");
      for (const line of status.serverLines) say(`  ${line}`);
    },
  },
  'queue.use': {
    show,
    hidden: ['url', 'authority'],
    extend: addServerOptions,
    async run(client, given, invocation) {
      invocation.report(await client.call('queue.use', await readServer(given as ServerFiles)), show);
      return EXIT.done;
    },
  },
  'queue.off': { show },
};
