import {
  newEnvelope,
  parseVerifiedEnvelope,
  signEnvelope,
  verifyPayload,
} from '../../src/identity/envelope.ts';
import { newInviteSecret, proveInvite, readInvite, writeInvite } from '../../src/identity/invite.ts';
import { commitmentTo, idOf, rotationStatement } from '../../src/identity/key-log.ts';
import { newSeed, signerFromSeed } from '../../src/identity/signatures.ts';
import { solve } from '../../src/identity/work.ts';
import { DAY } from '../../src/protocol/time.ts';
import { frame, rawPeer, readFrames } from '../support/raw-peer.js';
import { replyIn } from '../support/signing-peer.js';

const newSigner = () => signerFromSeed(newSeed());

/** A peer that costs no processes. It has rotated its key once, and welcomes whoever joins it. */
export async function neighbour(name, node) {
  const [signer, transportSeed] = [newSigner(), newSeed()];
  const first = { key: newSigner().publicKey, next: commitmentTo(signer.publicKey) };
  const id = idOf([first]);
  const transportKey = signerFromSeed(transportSeed).publicKey;
  const raw = await rawPeer({ transportSeed, addresses: { listen: ['/ip4/127.0.0.1/tcp/0'] } });
  const addresses = raw.node.getMultiaddrs().map((address) => String(address).split('/p2p/')[0]);

  function rotated() {
    const next = commitmentTo(newSigner().publicKey);
    const signature = signer.sign('rotation', rotationStatement(id, 1, next)).toString('base64url');
    return { name, keys: [first, { key: signer.publicKey, next, signature }], transportKey, addresses };
  }

  const profile = rotated();
  const signed = (intent, body) => signEnvelope(signer, newEnvelope(id, node.id, { intent, body }));
  async function send(intent, body) {
    const { payload, refusal } = await raw.request(node.address, signed(intent, body));
    return payload ? replyIn(payload) : { outcome: 'refused', ...refusal };
  }

  await raw.node.handle('/nuncio/1', async (stream) => {
    for await (const { tag, payload } of readFrames(stream)) {
      const envelope = parseVerifiedEnvelope(verifyPayload(payload).signed).id;
      stream.send(frame(signed('reply', { envelope, reply: { outcome: 'bonded', profile } }), { tag }));
    }
  });

  return {
    id,
    send,
    stop: raw.stop,
    invite: () =>
      writeInvite({ id, transportKey, secret: newInviteSecret(), expires: Date.now() + DAY, addresses }),
    join: (invite) => send('bond.join', { profile, ...proveInvite(readInvite(invite), id) }),
    rotateAnotherWay: () => send('peer.hello', { profile: rotated() }),
    async knock() {
      const reply = await send('bond.knock', { profile });
      if (reply.outcome !== 'challenge') return reply;
      return send('bond.knock', { profile, work: await solve({ from: id, to: node.id }, reply) });
    },
  };
}
