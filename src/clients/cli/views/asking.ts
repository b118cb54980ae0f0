import { resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { join as commandLine } from 'shlex';
import { FALLBACKS, kindInWords } from '../../../policy/explain.ts';
import type { Output, Arguments } from '../../../protocol/catalog/catalog.ts';
import { cite } from '../../../protocol/cite.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { SECOND } from '../../../protocol/time.ts';
import type { Client } from '../../../system/control-client.ts';
import { WAIT_SECONDS } from '../catalog.baked.ts';
import type { Views } from '../define.ts';
import { type Result, download, checkOutput } from '../download.ts';
import { EXIT, type ExitStatus, reportFailure, type Invocation } from '../invocation.ts';
import { readUserText } from '../prompts.ts';
import { localTime, quote, say, styled } from '../terminal.ts';

export function exitFor({ outcome }: Result): ExitStatus {
  if (outcome === 'denied' || outcome === 'expired') return EXIT.failed;
  return outcome === 'pending' || outcome === 'queued' ? EXIT.waiting : EXIT.done;
}

function showAnswer({
  answer,
  output,
  sources,
  foundBy,
  byModel,
  byOwner,
  peer,
  fallback,
  documents,
  delivery,
  size,
  sha256,
  request,
}: Result): void {
  if (delivery?.isWritten) say(`Saved ${delivery.out}: ${size} bytes, SHA-256 ${sha256}`);
  else if (delivery) say(`Approved. Collect it with: nuncio wait ${request}`);
  else if (size !== undefined) say('Approved. Save it from the Ask page of the console.');
  if (answer !== null) quote(answer);
  if (output !== undefined) quote(JSON.stringify(output, null, 2));
  for (const source of sources) say(styled('dim', '  source: '), cite(source));
  if (foundBy) say(styled('dim', `  found by ${foundBy}`));
  if (byModel) say(styled('dim', '  a model found the answer in these words'));
  if (byOwner) say(styled('dim', `  typed by ${peer}'s owner`));
  if (fallback) say(styled('dim', `  picked sentences, as ${FALLBACKS[fallback]}`));
  for (const { path } of documents ?? []) say(path);
  if (documents?.length === 0) say('No documents are shared with this node.');
}

function showOutcome(result: Result): void {
  const { outcome, peer, request, until, decision } = result;
  const collect = `Collect it with: nuncio wait ${request}`;
  switch (outcome) {
    case 'answered':
      return showAnswer(result);
    case 'done':
      return say('Approved, and done.');
    case 'not-found':
      return say('Not found.');
    case 'denied':
      return say('Denied.');
    case 'expired':
      return say('Expired, not run: nobody answered in time.');
    case 'queued':
      if (result.delivery && result.size !== undefined)
        return say(`Not all of the file is here yet. ${collect}`);
      return say(`Queued: ${peer} cannot answer just now, so this node keeps trying. ${collect}`);
    case 'pending':
      if (decision) return say('That would wait for your word.');
      return say(
        `Pending: it waits for ${peer === 'self' ? 'the' : `${peer}'s`} owner${until ? `, until ${localTime(until)}` : ''}. ${collect}`,
      );
  }
}

export function showResult(result: Result): void {
  showOutcome(result);
  const { note, held, decision, rules = [], states = [] } = result;
  if (note ?? held) quote((note ?? held)!);
  if (decision) say(styled('dim', `  ${decision}, by ${rules.join(', ')}: ${states.join(' → ')}`));
}

const TRIES_WHEN_CROWDED = 70;

/** A long batch or listing keeps to the peer's rate instead of failing at it. */
async function patiently<Value>(call: () => Promise<Value>): Promise<Value> {
  for (let tries = 1; ; tries += 1) {
    try {
      return await call();
    } catch (error) {
      const isCrowded =
        error instanceof NuncioError && (error.code === 'rate-limited' || error.code === 'busy');
      if (!isCrowded || tries === TRIES_WHEN_CROWDED) throw error;
      await setTimeout(SECOND);
    }
  }
}

function finish(invocation: Invocation, result: Result): ExitStatus {
  invocation.report(result, showResult);
  return exitFor(result);
}

/** One result a question, in order. A question that fails takes its line, and the rest go on. */
async function askEach(
  client: Client,
  whom: Omit<Arguments<'ask'>, 'question'>,
  file: string,
  invocation: Invocation,
): Promise<ExitStatus> {
  const questions = readUserText(file, 'the questions')
    .split(/[\r\n]+/)
    .filter((line) => line.trim());
  if (questions.length === 0) throw new NuncioError('invalid-input', `${file} holds no question.`);
  const statuses = new Set<ExitStatus>();
  for (const question of questions) {
    if (!invocation.isJson) say(styled('bold', question));
    try {
      statuses.add(finish(invocation, await patiently(() => client.call('ask', { ...whom, question }))));
    } catch (error) {
      if (!(error instanceof NuncioError) || error.code === 'not-running' || error.code === 'unknown-peer')
        throw error;
      statuses.add(reportFailure(error, invocation.isJson) === EXIT.waiting ? EXIT.waiting : EXIT.failed);
    }
  }
  return [EXIT.failed, EXIT.waiting].find((status) => statuses.has(status)) ?? EXIT.done;
}

function showAnswers({ answers }: Output<'ask.all'>): void {
  if (answers.length === 0) say('No bonds yet. "nuncio invite" makes an invite for a friend.');
  for (const each of answers) {
    say(styled('bold', each.peer));
    if ('error' in each) say(styled('red', each.error.message));
    else showResult(each);
  }
}

export const askingViews: Views = {
  'ask.all': { show: showAnswers },
  requests: {
    show({ requests }) {
      if (requests.length === 0) say('This node has asked nothing lately.');
      for (const { request, peer, created, intent, asked, outcome, answer } of requests.toReversed()) {
        say(
          styled('dim', `${request} ${localTime(created)} `),
          `${peer}, ${kindInWords(intent)} ${asked}: `,
          styled('bold', outcome),
        );
        if (answer) quote(answer);
      }
    },
  },
  ask: {
    show: showResult,
    optional: ['question'],
    extend: (command) =>
      void command.option('--batch <file>', 'Ask each line of a file, in order; "-" is standard input.'),
    async run(client, { batch, question, ...whom }, invocation) {
      if ((batch === undefined) === (question === undefined))
        throw new NuncioError('invalid-input', 'Give a question, or --batch FILE.');
      if (typeof batch === 'string') return askEach(client, whom, batch, invocation);
      if (whom.peer === 'all' && !whom.as) {
        invocation.report(await client.call('ask.all', { question }), showAnswers);
        return EXIT.done;
      }
      const result = await client.call('ask', { ...whom, question });
      const status = finish(invocation, result);
      if (result.outcome === 'not-found' && result.peer !== 'self' && !invocation.isJson)
        say(styled('dim', `  To ask its owner: nuncio ${commandLine(['pass', result.peer, question])}`));
      return status;
    },
  },
  list: {
    show: showResult,
    async run(client, given, invocation) {
      const result = await client.call('list', given);
      for (let page = result; page.next !== undefined && page.documents?.length !== 0;) {
        const offset = page.next;
        page = await patiently(() => client.call('list', { ...given, offset }));
        if (page.outcome !== 'answered') break;
        result.documents?.push(...(page.documents ?? []));
        result.next = page.next;
      }
      return finish(invocation, result);
    },
  },
  quote: { show: showResult, exit: exitFor },
  pass: { show: showResult, exit: exitFor },
  get: {
    show: showResult,
    async run(client, given, invocation) {
      const out = resolve(given.out);
      checkOutput(out, given.force ?? false);
      const result = await client.call('get', { ...given, out });
      return finish(invocation, await download(client, result, WAIT_SECONDS * SECOND));
    },
  },
  wait: {
    show: showResult,
    async run(client, given, invocation) {
      const result = await client.call('wait', given);
      return finish(invocation, await download(client, result, (given.timeout ?? WAIT_SECONDS) * SECOND));
    },
  },
};
