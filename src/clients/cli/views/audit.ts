import { stringify } from 'csv-stringify/sync';
import { kindInWords, partyOf } from '../../../policy/explain.ts';
import type { AuditRecord, Checkpoint } from '../../../protocol/audit.ts';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { parseJson } from '../../../protocol/parse.ts';
import { visible } from '../../../protocol/visible.ts';
import type { Views } from '../define.ts';
import { readUserFile } from '../prompts.ts';
import { count, localTime, printJson, quote, say, styled } from '../terminal.ts';

const COLUMNS = [
  'sequence',
  'time',
  'kind',
  'actor',
  'peer',
  'publicKey',
  'intent',
  'decision',
  'rule',
  'resources',
  'sensitivity',
  'responseType',
  'error',
  'count',
  'asked',
  'left',
] as (keyof AuditRecord)[];

/** A reply without content is told by the record's first line, and a profile is the same each time. */
function showLeft(left: object): void {
  if ('profile' in left || ('outcome' in left && !('content' in left))) return;
  const sent = ('content' in left ? left.content : left) as { answer?: string };
  if (sent.answer === undefined) return say(styled('dim', '    left:  '), JSON.stringify(sent));
  say(styled('dim', '    left:'));
  quote(sent.answer, '    ');
}

function showRecord(record: AuditRecord, names: Record<string, string>): void {
  const { sequence, time, peer, intent, decision, rule, responseType, error } = record;
  const { resources, sensitivity, asked, left } = record;
  const who = partyOf(record, peer && (names[peer] ?? peer));
  const outcome = [`${decision}${rule ? ` (${rule})` : ''}`, error ?? responseType]
    .filter(Boolean)
    .join(' → ');
  say(
    styled('dim', `#${sequence} ${localTime(time)} `),
    styled('bold', kindInWords(intent)),
    ` ${who}: ${outcome}`,
  );
  const { request: _request, ...details } = (asked ?? {}) as Record<string, unknown>;
  if (Object.keys(details).length > 0)
    say(
      styled('dim', '    asked: '),
      typeof details['question'] === 'string' ? details['question'] : JSON.stringify(details),
    );
  if (resources.length > 0)
    say(styled('dim', '    about: '), `${resources.join(', ')}${sensitivity ? ` (${sensitivity})` : ''}`);
  if (left) showLeft(left);
}

/** Cells that a spreadsheet would run as formulas are escaped. */
function printCsvRow(cells: unknown[]): void {
  const texts = cells.map((cell) =>
    visible(
      typeof cell === 'string' ? cell : cell === undefined || cell === null ? '' : JSON.stringify(cell),
    ),
  );
  say(stringify([texts], { escape_formulas: true, quoted: true, eof: false }));
}

function showVerified({ records, signedThrough, absentArchives }: Output<'audit.verify'>): void {
  say(
    styled('green', 'The chain verifies:'),
    ` ${count(records, 'record')}, signed through record ${signedThrough}.`,
  );
  for (const file of absentArchives) say(styled('yellow', `Not checked, since it is not there: ${file}`));
}

export const auditViews: Views = {
  'audit.list': {
    show: ({ records, names }) => records.forEach((record) => showRecord(record, names)),
    extend: (command) =>
      void command.option('--csv', 'Print CSV for a spreadsheet. --json prints JSON Lines.'),
    async run(client, { csv, ...filter }, { isJson }) {
      let { records, names } = await client.call('audit.list', filter);
      if (csv) printCsvRow(COLUMNS);
      else if (records.length === 0 && !isJson) say('No records.');
      while (records.length > 0) {
        for (const record of records) {
          if (csv) printCsvRow(COLUMNS.map((column) => record[column]));
          else if (isJson) printJson(record);
          else showRecord(record, names);
        }
        if (filter.last) break;
        ({ records, names } = await client.call('audit.list', {
          ...filter,
          after: records.at(-1)!.sequence,
        }));
      }
    },
  },
  'audit.verify': {
    show: showVerified,
    input: ({ checkpoint: file }) => ({
      checkpoint:
        file && (parseJson(readUserFile(file as never, 'the checkpoint'), 'invalid-input') as Checkpoint),
    }),
  },
  'audit.checkpoint': { show: printJson },
};
