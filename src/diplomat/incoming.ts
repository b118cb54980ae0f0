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

export function originOf({ remotePeer, remoteAddr }: Connection): Origin {
  return { transport: remotePeer.toString(), address: remoteAddr.toString().replace(/\/p2p\/\w+$/, '') };
}
