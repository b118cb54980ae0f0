import type { Connection, StreamMessageEvent } from '@libp2p/interface';
import type { Multiaddr } from '@multiformats/multiaddr';
import { NuncioError } from '../../protocol/errors.ts';
import type { FaultCode, Origin } from '../../protocol/link.ts';

/** A message's bytes as the pieces that they arrived in, without joining them. */
export function piecesOf({ data }: StreamMessageEvent): Iterable<Uint8Array> {
  return data instanceof Uint8Array ? [data] : data;
}

export function faultOf(error: unknown): FaultCode {
  return error instanceof NuncioError && error.code === 'frame-too-large' ? error.code : 'malformed';
}

/** A relayed peer's host is unknown. All behind one relay count as one host, apart from the relay's own. */
export function withoutRelayHost(address: Multiaddr): string {
  return address.toString().replace(/^.*(?=\/p2p\/\w+\/p2p-circuit)/, '');
}

export function originOf({ remotePeer, remoteAddr }: Connection): Origin {
  return {
    transport: remotePeer.toString(),
    address: withoutRelayHost(remoteAddr).replace(/\/p2p\/\w+$/, ''),
  };
}
