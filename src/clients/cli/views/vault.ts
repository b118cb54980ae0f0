import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import type { ModelsReport } from '../../../protocol/catalog/models.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { LIMITS } from '../../../protocol/limits.ts';
import { megabytes, sum } from '../../../protocol/model-pins.ts';
import { SECOND } from '../../../protocol/time.ts';
import type { Client } from '../../../system/control-client.ts';
import type { View, Views } from '../define.ts';
import { count, say, styled, mutter, table, quote } from '../terminal.ts';

type Removed = Output<'vault.removed'>;

function showLines(heading: string, lines: Removed['removed'], most: number): void {
  if (lines.length === 0) return;
  say(styled('bold', heading));
  for (const { path, line, page, text } of lines.slice(0, most))
    say(styled('dim', `  ${path}${page ? `, page ${page}` : line ? `:${line}` : ''}  `), text);
  if (lines.length > most) say(`  and ${lines.length - most} more; "nuncio vault removed PATH" lists all.`);
}

function showRemoved({ added, removed, doubtful, unexamined }: Removed, most = Infinity): void {
  showLines(`Opening adds to ${count(added.length, 'line')}:`, added, Infinity);
  showLines(`Removed from ${count(removed.length, 'line')}:`, removed, most);
  showLines('These lines can leave, and might be secrets:', doubtful, most);
  if (unexamined > 0)
    say(
      `${count(unexamined, 'more document')} not looked at; "nuncio vault removed PATH" does, once indexed.`,
    );
  else if (removed.length + doubtful.length === 0)
    say('Nothing is removed, and no line looks like a secret.');
}

const MOST_LINES_SHOWN = 20;

function showLabel({ path, sensitivity, open, exposure }: Output<'label'>, verb: string): void {
  if (!exposure) return say(`${path} is now at least ${sensitivity}.`);
  const { documents, friend, trusted, unread, newlyExposed, looserBeneath, floorsAbove } = exposure;
  say(
    styled('bold', `${path} ${verb} ${sensitivity}${open ? ', and open' : ''}.`),
    ` Of its ${count(documents, 'document')}, friends see ${friend} and trusted peers ${trusted}.`,
  );
  if (open || exposure.open > 0)
    say(`Open, with contacts and door and wifi codes and no budget: ${count(exposure.open, 'document')}.`);
  if (unread > 0) say(`${count(unread, 'more file')} will take this label once indexed.`);
  if (newlyExposed.length > 0) say(`Opened up, among others: ${newlyExposed.join(', ')}`);
  for (const label of looserBeneath)
    say(styled('yellow', `Still ${label.sensitivity}, by a label of its own: ${label.path}`));
  for (const reason of exposure.followed) say(styled('yellow', reason));
  for (const floor of floorsAbove)
    say(
      styled(
        'yellow',
        `An agent labelled ${floor.path} ${floor.sensitivity}, which holds until you label that path.`,
      ),
    );
}

/** The label stands, whether or not the Vault is there to ask. */
const removedAt = (client: Client, path: string): Promise<Output<'vault.removed'> | undefined> =>
  client.call('vault.removed', { path, first: LIMITS.documentsPreviewed }).catch(() => undefined);

function showFiles({ vault, files, absence }: Output<'vault.status'>): void {
  if (absence) return say(styled('yellow', absence.message), ` ${absence.hint}`);
  if (files.length > 0)
    table(
      ['STATE', 'SENSITIVITY', 'PATH', 'REASON'],
      files.map((file) => [
        file.state,
        file.sensitivity + (file.open ? ', open' : ''),
        file.path,
        file.reason ?? '',
      ]),
    );
  const states = [...Map.groupBy(files, (file) => file.state)].map(
    ([state, group]) => `${group.length} ${state}`,
  );
  say(`${vault}: ${states.join(', ') || 'no files yet'}`);
}

/** Says each second how far indexing has come, until `work` is done. */
export async function withProgress<Result>(client: Client, work: Promise<Result>): Promise<Result> {
  const show = ({ waiting, unembedded, total }: Output<'vault.progress'>): void => {
    if (waiting > 0) mutter(styled('dim', `indexing: ${total - waiting} of ${count(total, 'file')}`));
    else if (unembedded > 0)
      mutter(styled('dim', `embedding: ${total - unembedded} of ${count(total, 'file')}`));
  };
  const timer = setInterval(() => void client.call('vault.progress', {}).then(show, () => {}), SECOND);
  return work.finally(() => clearInterval(timer));
}

function showDocuments({ documents }: Output<'search'>): void {
  if (documents.length === 0) say('No document holds any of these words.');
  for (const { path, line, page, passage } of documents) {
    say(styled('bold', path), page ? `, page ${page}` : line ? `:${line}` : '');
    quote(passage);
  }
}

const POLL_MS = 250;
const PROGRESS_STEPS = 20;

function showModels({ models, folder, search, damaged, failure }: ModelsReport): void {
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
  const held = sum(models.map(({ bytesHeld }) => bytesHeld));
  const total = sum(models.map(({ bytes }) => bytes));
  return [
    ...damaged.map((path): [string, string] => [path, `${path} is damaged, and is fetched again.`]),
    [Math.floor((PROGRESS_STEPS * held) / total), `${megabytes(held)} of ${megabytes(total)}`],
  ];
}

const labelling = (method: 'label' | 'unlabel', verb: string): View<'label' | 'unlabel'> => ({
  show: (labelled) => showLabel(labelled, verb),
  async run(client, given, invocation) {
    const labelled = await client.call(method, given as never);
    const isShared = labelled.exposure && labelled.sensitivity !== 'private';
    const found = isShared && (await removedAt(client, labelled.path));
    invocation.report({ ...labelled, ...found }, () => {
      showLabel(labelled, verb);
      if (found) showRemoved(found, MOST_LINES_SHOWN);
      else if (isShared)
        say('Once the node is up, "nuncio vault removed PATH" shows what redaction removes.');
    });
  },
});

export const vaultViews: Views = {
  'vault.removed': { show: showRemoved },
  label: labelling('label', 'is labelled'),
  unlabel: labelling('unlabel', 'has no label of its own now, and is'),
  'vault.status': {
    show: showFiles,
    async call(client, given, invocation) {
      const listing = client.call('vault.status', given);
      const isShown = !invocation.isJson && (await invocation.credentials.isOwner());
      return isShown ? withProgress(client, listing) : listing;
    },
  },
  search: { show: showDocuments },
  models: { show: showModels, isAnonymous: true },
  'models.fetch': {
    show: showModels,
    async call(client, { from }) {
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
      return report;
    },
  },
};
