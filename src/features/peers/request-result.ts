import { nameOf } from '../../gate/standing.ts';
import type { RequestResult } from '../../protocol/catalog/asking.ts';
import { NuncioError } from '../../protocol/errors.ts';
import type { Content, Reply } from '../../protocol/wire.ts';
import type { SentRequest } from '../../store/outbox.ts';
import type { Peering } from './parts.ts';

function fieldsOf(content: Content): Partial<RequestResult> {
  if (content.type === 'chunk') throw new NuncioError('malformed', 'A chunk answers no request.');
  const { type: _type, ...fields } = content;
  return fields;
}

/** A reply as callers see it. An error is thrown. */
export function resultOf(request: string, peer: string, reply: Reply): RequestResult {
  const blank = { request, peer, answer: null, sources: [] };
  switch (reply.outcome) {
    case 'error':
      throw new NuncioError(reply.code, peer === 'self' ? reply.message : `${peer}: ${reply.message}`);
    case 'bonded':
    case 'challenge':
    case 'synced':
      throw new NuncioError('malformed', `${peer} sent a reply of the wrong kind.`);
    case 'answered':
      return { outcome: reply.outcome, ...blank, ...fieldsOf(reply.content) };
    default:
      return { ...reply, ...blank };
  }
}

export function resultOfSent(
  { store }: Peering,
  { id, peer, state, reply, delivery }: SentRequest,
): RequestResult {
  const name = nameOf(store, peer);
  if (reply && (state === 'done' || reply.outcome === 'pending'))
    return { ...resultOf(id, name, reply), ...(delivery && { delivery }) };
  const note = reply?.outcome === 'error' ? reply.message : undefined;
  return {
    outcome: state === 'pending' ? 'pending' : 'queued',
    request: id,
    peer: name,
    answer: null,
    sources: [],
    note,
  };
}
