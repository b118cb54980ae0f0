import { FALLBACKS } from '../../../policy/explain.ts';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { cite } from '../../../protocol/cite.ts';
import { EXIT, type ExitStatus } from '../invocation.ts';
import { localTime, quote, say, styled } from '../terminal.ts';

export type Result = Output<'wait'>;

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
  fallback,
  documents,
  delivery,
  size,
  sha256,
  request,
}: Result): void {
  if (delivery?.isWritten) say(`Saved ${delivery.out}: ${size} bytes, SHA-256 ${sha256}`);
  else if (delivery) say(`Approved. Collect it with: nuncio wait ${request}`);
  if (answer !== null) quote(answer);
  if (output !== undefined) quote(JSON.stringify(output, null, 2));
  for (const source of sources) say(styled('dim', '  source: '), cite(source));
  if (foundBy) say(styled('dim', `  found by ${foundBy}`));
  if (byModel) say(styled('dim', '  a model found the answer in these words'));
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
