import { hash } from 'node:crypto';
import type { Caller } from '../../gate/call.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Delivery, SentRequest } from '../../store/outbox.ts';
import { sweepAfter } from '../../system/release-memory.ts';
import { type Asking, requireBond } from './outbox.ts';
import { sendToPeer } from './send.ts';

/** An agent can collect only what it asked for itself. */
function grantedFile(
  { store }: Asking,
  caller: Caller,
  id: string,
): { sent: SentRequest; delivery: Delivery | null; size: number } {
  const sent = store.outbox.get(id);
  const content = sent?.reply?.outcome === 'answered' ? sent.reply.content : undefined;
  if (!sent || content?.type !== 'file' || (caller.kind !== 'owner' && caller.id !== sent.author))
    throw new NuncioError('not-found', `No file of yours was approved under request ${id}.`);
  return { sent, delivery: sent.delivery, size: content.size };
}

/** A claim ends with its connection, so a command that was killed leaves none behind. */
export function claimFile(core: Asking, caller: Caller, request: string): Output<'file.claim'>['state'] {
  const { downloads } = core;
  const { signal } = caller;
  if (grantedFile(core, caller, request).delivery?.isWritten) return 'written';
  if (!downloads.has(request) && !signal.aborted) {
    downloads.set(request, signal);
    signal.addEventListener('abort', () => downloads.delete(request));
  }
  return downloads.get(request) === signal ? 'claimed' : 'taken';
}

/** Passes one chunk from the peer to the caller, and keeps none of it. */
export async function pullChunk(
  core: Asking,
  caller: Caller,
  request: string,
  index: number,
): Promise<Buffer> {
  const { sent, size } = grantedFile(core, caller, request);
  const length = Math.min(LIMITS.chunkBytes, size - index * LIMITS.chunkBytes);
  if (length <= 0) throw new NuncioError('invalid-input', 'The file has no such chunk.');
  const peer = requireBond(core.store.peers.get(sent.peer)!);
  const reply = await sendToPeer(core, peer, { intent: 'file.chunk', body: { request, index } }, caller.id);
  if (reply.outcome === 'error') throw new NuncioError(reply.code, `${peer.name}: ${reply.message}`);
  const content = reply.outcome === 'answered' ? reply.content : undefined;
  if (
    content?.type !== 'chunk' ||
    content.index !== index ||
    reply.attachment?.length !== length ||
    hash('sha256', reply.attachment) !== content.sha256
  )
    throw new NuncioError(
      'malformed',
      `${peer.name} sent something other than the chunk that was asked for.`,
    );
  sweepAfter(length);
  return reply.attachment;
}

export function markWritten(core: Asking, caller: Caller, request: string): void {
  const { sent, delivery } = grantedFile(core, caller, request);
  if (delivery) core.store.outbox.save({ ...sent, delivery: { ...delivery, isWritten: true } });
}
