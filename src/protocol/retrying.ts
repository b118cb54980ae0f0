import type { ErrorCode } from './errors.ts';
import { LIMITS } from './limits.ts';
import { CONTENT_TYPES, type Message, type Reply, type RequestIntent } from './wire.ts';

/** A request on its asker's side, which tries it under one id until it has an outcome. */
export interface KeptRequest {
  message: Message<RequestIntent>;
  state: 'queued' | 'pending' | 'done';
  reply: Reply | null;
  created: number;
  attempts: number;
  nextAttempt: number | null;
}

/** The peer is away or cannot work just now, so the request is kept. */
const PASSING: ReadonlySet<ErrorCode> = new Set(['unreachable', 'timeout', 'unavailable', 'paused']);
/** A new request is told so at once; one that is already kept is not given up for it. */
const NOT_NOW: ReadonlySet<ErrorCode> = new Set([
  'busy',
  'rate-limited',
  'unsupported-version',
  'clock-skew',
]);

export function afterReply<Kept extends KeptRequest>(
  request: Kept,
  received: Reply,
  delays: { firstMs: number; longestMs: number },
): Kept {
  const isWrongType =
    received.outcome === 'answered' && received.content.type !== CONTENT_TYPES[request.message.intent];
  const reply: Reply = isWrongType
    ? { outcome: 'error', code: 'malformed', message: 'The reply is of the wrong kind.' }
    : received;
  const attempts = request.attempts + 1;
  const isKept =
    reply.outcome === 'error' && (PASSING.has(reply.code) || (NOT_NOW.has(reply.code) && attempts > 1));
  const isOpen = isKept || reply.outcome === 'pending';
  // The wrong clock may be this one, so the tries then stand in for it.
  const isSkewed = reply.outcome === 'error' && reply.code === 'clock-skew';
  const ageMs = Math.min(Date.now() - request.created, isSkewed ? attempts * delays.longestMs : Infinity);
  const isTooOld = ageMs > (request.state === 'pending' ? 2 : 1) * LIMITS.cardLifetimeMs;
  if (!isOpen || isTooOld)
    return {
      ...request,
      attempts,
      state: 'done',
      reply: isOpen ? { outcome: 'expired' } : reply,
      nextAttempt: null,
    };
  const nextAttempt = Date.now() + Math.min(delays.longestMs, delays.firstMs * 2 ** (attempts - 1));
  return {
    ...request,
    attempts,
    state: reply.outcome === 'pending' ? 'pending' : request.state,
    reply,
    nextAttempt,
  };
}
