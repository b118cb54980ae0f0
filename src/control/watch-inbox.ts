import { hash } from 'node:crypto';
import { once } from 'node:events';
import { viewOfCard } from '../actors/approvals.ts';
import type { Core } from '../actors/core.ts';
import type { Output } from '../protocol/catalog/catalog.ts';
import { SECOND } from '../protocol/time.ts';

const LONGEST_WAIT_MS = 25 * SECOND;

function present({ approvals }: Core): Output<'inbox.watch'> {
  const items = approvals.pending().map(viewOfCard);
  return { items, version: hash('sha256', JSON.stringify(items.map(({ id, repeats }) => [id, repeats]))) };
}

export async function watchInbox(
  core: Core,
  seen: string | undefined,
  signal: AbortSignal,
): Promise<Output<'inbox.watch'>> {
  const inbox = present(core);
  if (inbox.version !== seen) return inbox;
  const patience = Math.min(LONGEST_WAIT_MS, ...inbox.items.map((card) => card.deadline - Date.now()));
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), patience).unref();
  await once(core.events, 'card', { signal: AbortSignal.any([signal, late.signal]) }).catch(() => {});
  clearTimeout(timer);
  return signal.aborted ? inbox : present(core);
}
