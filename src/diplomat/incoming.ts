import type { Connection, StreamMessageEvent } from '@libp2p/interface';
import { NuncioError } from '../protocol/errors.ts';
import type { FaultCode, Origin } from '../protocol/link.ts';

/** A message's bytes as the pieces that they arrived in, without joining them. */
export function piecesOf({ data }: StreamMessageEvent): Iterable<Uint8Array> {
  return data instanceof Uint8Array ? [data] : data;
}

export function faultOf(error: unknown): FaultCode {
  return error instanceof NuncioError && error.code === 'frame-too-large' ? error.code : 'malformed';
}

/** A relayed peer's host is unknown. All behind one relay count as one host, apart from the relay's own. */
export function originOf({ remotePeer, remoteAddr }: Connection): Origin {
  const address = remoteAddr.toString().replace(/\/p2p\/\w+$/, '');
  const relay = /\/p2p\/(\w+)\/p2p-circuit/.exec(address)?.[1];
  return { transport: remotePeer.toString(), address: relay ? `/p2p/${relay}/p2p-circuit` : address };
}
