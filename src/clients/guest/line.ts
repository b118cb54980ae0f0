import { fromBase64url } from '@exodus/bytes/base64.js';
import { publicKeyFromRaw } from '@libp2p/crypto/keys';
import type { Connection, Libp2p, PrivateKey } from '@libp2p/interface';
import { noise } from '@libp2p/noise';
import { webSockets } from '@libp2p/websockets';
import { yamux } from '@libp2p/yamux';
import { multiaddr } from '@multiformats/multiaddr';
import { createLibp2p } from 'libp2p';
import { newEnvelope, openReply, payloadOf } from '../../identity/envelope.ts';
import { currentKey, forkBetweenVerified, transportOf, verifyOwnProfile } from '../../identity/key-log.ts';
import { prefixed } from '../../identity/signatures.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { decodeRefusal, frameHeader, FrameReader, KIND, PROTOCOL } from '../../protocol/frames.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { SECOND } from '../../protocol/time.ts';
import type { BondIntent, Message, Profile, Reply } from '../../protocol/wire.ts';
import { type GuestKeys, type SealedKey, signWith } from './keys.ts';

const DIAL_MS = 10 * SECOND;
const REPLY_MS = 65 * SECOND;

function startPeer(key: SealedKey): Promise<Libp2p> {
  const privateKey = {
    type: 'Ed25519',
    publicKey: publicKeyFromRaw(fromBase64url(key.publicKey)),
    sign: (bytes: Uint8Array) => signWith(key, bytes.subarray()),
  };
  return createLibp2p({
    privateKey: privateKey as unknown as PrivateKey,
    transports: [webSockets()],
    connectionEncrypters: [noise()],
    streamMuxers: [yamux()],
    connectionMonitor: { enabled: false },
    // A browser's default turns away loopback and private networks. This page only ever dials its own origin.
    connectionGater: { denyDialMultiaddr: () => false },
  });
}

function ownOrigin(): string {
  const { hostname, port, protocol } = location;
  const isSecure = protocol === 'https:';
  const host = hostname.startsWith('[') ? `/ip6/${hostname.slice(1, -1)}` : `/dns/${hostname}`;
  return `${host}/tcp/${port || (isSecure ? 443 : 80)}${isSecure ? '/tls' : ''}/ws`;
}

async function sendFrame(connection: Connection, payload: Buffer): Promise<Buffer> {
  const stream = await connection.newStream(PROTOCOL, { signal: AbortSignal.timeout(DIAL_MS) });
  const late = setTimeout(() => stream.abort(new NuncioError('timeout')), REPLY_MS);
  const reader = new FrameReader(() => LIMITS.replyBytes);
  try {
    stream.send(Buffer.concat([frameHeader(payload.length, 1, KIND.envelope), payload]));
    for await (const bytes of stream)
      for (const frame of reader.read(bytes.subarray())) {
        if (frame.kind === KIND.envelope) return frame.payload;
        const { code, message } = decodeRefusal(frame.payload);
        throw new NuncioError(code, message);
      }
    throw new NuncioError('unreachable');
  } finally {
    clearTimeout(late);
    stream.close().catch(() => {});
  }
}

/** The guest's connection to the one node that it knows. Whoever answers at the origin must prove to be that node. */
export class Line {
  readonly #keys: GuestKeys;
  readonly #node: string;
  readonly #peer: Promise<Libp2p>;
  #profile: Profile | undefined;
  #connection: Connection | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(keys: GuestKeys, node: string, profile?: Profile) {
    this.#keys = keys;
    this.#node = node;
    this.#profile = profile;
    this.#peer = startPeer(keys.transport);
  }

  /** The node's, as last verified. */
  get profile(): Profile | undefined {
    return this.#profile;
  }

  /** The proof goes only to the key that the link names. */
  join(transportKey: string, proof: { invite: string; proof: string }): Promise<Profile> {
    return this.#inTurn((connection) => {
      if (connection.remotePeer.toString() !== transportOf({ transportKey }))
        throw new NuncioError('invite-expired');
      return this.#swapProfiles(connection, {
        intent: 'bond.join',
        body: { profile: this.#keys.profile, ...proof },
      });
    });
  }

  /** Throws `denied` where the bond has ended. */
  greet(): Promise<Profile> {
    return this.#inTurn((connection) => this.#hello(connection));
  }

  send(message: Message): Promise<Reply> {
    return this.#inTurn(async (connection) => {
      // Another key at the origin is the node's after a rotation, if its log says so. Nothing is asked before that.
      if (connection.remotePeer.toString() !== transportOf(this.#profile!)) await this.#hello(connection);
      const { publicKey, reply } = await this.#exchange(connection, message);
      if (publicKey !== currentKey(this.#profile!.keys)) throw new NuncioError('unknown-key');
      return reply;
    });
  }

  #hello(connection: Connection): Promise<Profile> {
    return this.#swapProfiles(connection, { intent: 'peer.hello', body: { profile: this.#keys.profile } });
  }

  async #swapProfiles(connection: Connection, message: Message<BondIntent>): Promise<Profile> {
    const { publicKey, reply } = await this.#exchange(connection, message);
    if (reply.outcome !== 'bonded')
      throw reply.outcome === 'error' ? new NuncioError(reply.code) : new NuncioError('denied');
    const { profile } = reply;
    verifyOwnProfile(this.#node, profile, { publicKey, transport: connection.remotePeer.toString() });
    const known = this.#profile?.keys ?? [];
    if (profile.keys.length < known.length || forkBetweenVerified(known, profile.keys) !== undefined)
      throw new NuncioError('unknown-key');
    return (this.#profile = profile);
  }

  async #exchange(connection: Connection, message: Message): Promise<{ publicKey: string; reply: Reply }> {
    const { id, identity } = this.#keys;
    const envelope = newEnvelope(id, this.#node, message);
    const bytes = Buffer.from(JSON.stringify(envelope));
    const payload = payloadOf(
      identity.publicKey,
      await signWith(identity, prefixed('envelope', bytes)),
      bytes,
    );
    return openReply(await sendFrame(connection, payload), envelope);
  }

  /** One exchange at a time. A phone that has slept leaves a connection that looks open, so a failed one is dropped. */
  #inTurn<Result>(work: (connection: Connection) => Promise<Result>): Promise<Result> {
    const turn = this.#last.then(async () => {
      try {
        if (this.#connection?.status !== 'open')
          this.#connection = await (
            await this.#peer
          ).dial(multiaddr(ownOrigin()), { force: true, signal: AbortSignal.timeout(DIAL_MS) });
        return await work(this.#connection);
      } catch (error) {
        this.#connection?.abort(error as Error);
        throw error instanceof NuncioError ? error : new NuncioError('unreachable');
      }
    });
    this.#last = turn.catch(() => {});
    return turn;
  }
}
