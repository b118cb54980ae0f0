import { kindInWords, partyOf } from '../../../policy/explain.ts';
import type { AuditRecord, Checkpoint } from '../../../protocol/audit.ts';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { parseJson } from '../../../protocol/parse.ts';
import { csvHeader, csvRows } from '../../../system/audit-csv.ts';
import type { Views } from '../define.ts';
import { readUserFile } from '../prompts.ts';
import { count, localTime, printJson, quote, say, styled, table } from '../terminal.ts';

/** A reply without content is told by the record's first line, and a profile is the same each time. */
function showLeft(left: object): void {
  if ('profile' in left || ('outcome' in left && !('content' in left))) return;
  const sent = ('content' in left ? left.content : left) as { answer?: string };
  if (sent.answer === undefined) return say(styled('dim', '    left:  '), JSON.stringify(sent));
  say(styled('dim', '    left:'));
  quote(sent.answer, '    ');
}

function showRecord(record: AuditRecord, { names, told }: Output<'audit.list'>): void {
  const { sequence, time, peer, intent, decision, rule, responseType, error } = record;
  const { resources, sensitivity, asked, left } = record;
  const who = partyOf(record, peer && (names[peer] ?? peer));
  const outcome = [`${decision}${rule ? ` (${rule})` : ''}`, error ?? responseType]
    .filter(Boolean)
    .join(' → ');
  say(styled('dim', `#${sequence} ${localTime(time)} `), told[sequence]!.sentence);
  say(styled('dim', `    ${kindInWords(intent)} ${who}: ${outcome}`));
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

function showVerified({ records, signedThrough, absentArchives }: Output<'audit.verify'>): void {
  say(
    styled('green', 'The chain verifies:'),
    ` ${count(records, 'record')}, signed through record ${signedThrough}.`,
  );
  for (const file of absentArchives) say(styled('yellow', `Not checked, since it is not there: ${file}`));
}

export const auditViews: Views = {
  'audit.list': {
    show: (page) => page.records.forEach((record) => showRecord(record, page)),
    extend: (command) =>
      void command.option('--csv', 'Print CSV for a spreadsheet. --json prints JSON Lines.'),
    async run(client, { csv, ...filter }, { isJson }) {
      let page = await client.call('audit.list', filter);
      if (csv) say(csvHeader());
      else if (page.records.length === 0 && !isJson) say('No records.');
      while (page.records.length > 0) {
        if (csv) for (const row of csvRows(page)) say(row);
        else if (isJson) for (const record of page.records) printJson(record);
        else for (const record of page.records) showRecord(record, page);
        if (filter.last) break;
        page = await client.call('audit.list', { ...filter, after: page.records.at(-1)!.sequence });
      }
    },
  },
  unanswered: {
    show({ questions }) {
      if (questions.length === 0) return say('No question went without an answer.');
      table(
        ['TIMES', 'LAST', 'WHO', 'QUESTION'],
        questions.map(({ question, askers, times, time }) => [
          String(times),
          localTime(time),
          askers.map(({ name }) => name).join(', '),
          question,
        ]),
      );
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
