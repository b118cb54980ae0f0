import { readdirSync, rmSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { newSeed, signerFromSeed } from '../../src/identity/signatures.ts';
import { archiveAudit, signCheckpoint, signHead, verifyChain } from '../../src/store/audit-chain.ts';
import { openStore } from '../../src/store/store.ts';
import { newFolder } from '../support/folders.js';

const folder = newFolder('nuncio-test');
const signer = signerFromSeed(newSeed());
const identity = { id: 'alice', signer, keys: [{ key: signer.publicKey }] };
afterAll(() => rmSync(folder, { recursive: true }));

function auditOf(records) {
  const { audit } = openStore(':memory:');
  for (let count = 0; count < records; count += 1)
    audit.append({ kind: 'act', actor: 'owner', intent: 'pause', decision: 'allow' });
  signCheckpoint(audit, identity);
  return audit;
}

test('records that are archived during a verification are not reported as removed', async () => {
  const audit = auditOf(1200);
  const verifying = verifyChain(audit, identity, folder);
  audit.addArchive(signHead(identity, 'archive', audit.linksAfter(1100)[0]));
  await expect(verifying).rejects.toMatchObject({ code: 'busy' });
  expect(await verifyChain(audit, identity, folder)).toMatchObject({ records: 1200 });
});

test('what a killed archiving left in the store is not read, and goes at the next tidying', async () => {
  const audit = auditOf(300);
  audit.addArchive(signHead(identity, 'archive', audit.linksAfter(249)[0]));
  expect(audit.find({})).toHaveLength(50);
  expect(audit.at(250)).toBeDefined();
  await audit.tidy();
  expect(audit.linksAfter(0)[0].sequence).toBe(251);
  expect(await verifyChain(audit, identity, folder)).toMatchObject({ records: 300 });
});

test('of two archivings at once, the one that fails leaves no file', async () => {
  const audit = auditOf(10);
  const outcomes = await Promise.allSettled([1, 2].map(() => archiveAudit(audit, identity, folder, 1)));
  expect(outcomes.flatMap(({ reason }) => reason?.code ?? [])).toEqual(['busy']);
  expect(readdirSync(folder)).toEqual(['audit-1-9.jsonl.gz']);
});
