import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { MODEL_METHODS, ModelsReport } from '../../../protocol/catalog/models.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { megabytes, sum } from '../../../protocol/model-pins.ts';
import { EXIT } from '../invocation.ts';
import { mutter, say, styled } from '../terminal.ts';
import type { Views } from './view.ts';

const POLL_MS = 250;
const PROGRESS_STEPS = 20;

function show({ models, folder, search, damaged, failure }: ModelsReport): void {
  for (const { role, name, state, bytes, bytesHeld, licence, source, revision } of models) {
    const size =
      bytesHeld > 0 && bytesHeld < bytes
        ? `${megabytes(bytesHeld)} of ${megabytes(bytes)}`
        : megabytes(bytes);
    say(styled('bold', `${role}: ${name}`), ' is ', styled(state === 'ready' ? 'green' : 'yellow', state));
    say(`  ${size}, ${licence}, from ${source} at ${revision.slice(0, 12)}`);
  }
  say(`They are kept in ${folder}.`);
  if (!search.reason) for (const path of damaged) say(`${path} was damaged, and has been fetched again.`);
  say(search.reason ? `Keywords answer: ${search.reason}` : 'Answers are found by meaning.');
  if (failure?.hint) say(failure.hint);
}

/** What there is to say so far, each line under a key, so that it is said once. */
function news({ models, damaged }: ModelsReport): [key: string | number, line: string][] {
  const [held, total] = [
    sum(models.map(({ bytesHeld }) => bytesHeld)),
    sum(models.map(({ bytes }) => bytes)),
  ];
  return [
    ...damaged.map((path): [string, string] => [path, `${path} is damaged, and is fetched again.`]),
    [Math.floor((PROGRESS_STEPS * held) / total), `${megabytes(held)} of ${megabytes(total)}`],
  ];
}

export const modelViews: Views<typeof MODEL_METHODS> = {
  models: { show, isAnonymous: true },
  'models.fetch': {
    show,
    async run(client, { from }, invocation) {
      let report = await client.call('models.fetch', { from: from && resolve(from) });
      const said = new Set<string | number>();
      while (report.isFetching) {
        await sleep(POLL_MS);
        report = await client.call('models', {});
        for (const [key, line] of news(report)) {
          if (!said.has(key)) mutter(line);
          said.add(key);
        }
      }
      const { failure } = report;
      if (failure) throw new NuncioError(failure.code, failure.message, failure.hint);
      invocation.report(report, show);
      return EXIT.done;
    },
  },
};
