import { setImmediate } from 'node:timers/promises';
import type { Identity } from '../identity/identity.ts';
import { isSignedBy } from '../identity/signatures.ts';
import type { Checkpoint } from '../protocol/audit.ts';
import { NuncioError } from '../protocol/errors.ts';
import { chainHash, type Audit } from './audit.ts';

const statement = (identity: Identity, { sequence, hash }: Omit<Checkpoint, 'signature'>): string =>
  `${identity.id} ${sequence} ${hash}`;

const broken = (message: string): NuncioError => new NuncioError('audit-broken', message);

/** Signs the head of the chain. An older checkpoint is never replaced, since it may be the evidence of a cut. */
export function signCheckpoint(audit: Audit, identity: Identity): Checkpoint {
  const head = audit.head();
  const last = audit.lastCheckpoint();
  if (last && last.sequence >= head.sequence) return last;
  const checkpoint = {
    ...head,
    signature: identity.signer.sign('checkpoint', statement(identity, head)).toString('base64url'),
  };
  audit.addCheckpoint(checkpoint);
  return checkpoint;
}

function checkSignature(identity: Identity, checkpoint: Checkpoint): void {
  const signature = Buffer.from(checkpoint.signature, 'base64url');
  if (
    !identity.keys.some(({ key }) =>
      isSignedBy(key, 'checkpoint', statement(identity, checkpoint), signature),
    )
  ) {
    throw broken(`The checkpoint at record ${checkpoint.sequence} was not signed by this node.`);
  }
}

/** Throws `audit-broken`, naming the first record that was edited, removed or moved. */
export async function verifyChain(
  audit: Audit,
  identity: Identity,
  exported?: Checkpoint,
): Promise<{ records: number; signedThrough: number }> {
  const checkpoints = Map.groupBy(
    [...audit.checkpoints(), ...(exported ? [exported] : [])],
    (each) => each.sequence,
  );
  let head = { sequence: 0, hash: '' };
  for (let links = audit.linksAfter(0); links.length > 0; links = audit.linksAfter(head.sequence)) {
    for (const link of links) {
      if (link.sequence !== head.sequence + 1) throw broken(`Record ${head.sequence + 1} is missing.`);
      if (chainHash(head.hash, link.record) !== link.hash)
        throw broken(`Record ${link.sequence} was edited or moved.`);
      for (const checkpoint of checkpoints.get(link.sequence) ?? []) {
        checkSignature(identity, checkpoint);
        if (checkpoint.hash !== link.hash)
          throw broken(`The records up to ${link.sequence} differ from those signed.`);
      }
      head = link;
    }
    // A long chain must not keep peers waiting.
    await setImmediate();
  }
  const signedThrough = checkpoints.keys().reduce((most, each) => Math.max(most, each), 0);
  if (signedThrough > head.sequence) {
    throw broken(
      `The audit ends at record ${head.sequence}, but a checkpoint covers ${signedThrough}: its tail was cut.`,
    );
  }
  if (signedThrough === 0) throw broken('Every signed checkpoint was removed.');
  return { records: head.sequence, signedThrough };
}
