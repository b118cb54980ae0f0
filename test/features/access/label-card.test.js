import { expect, onTestFinished, test } from 'vitest';
import { callCards } from '../../../src/features/access/call-card.ts';
import { vaultTargets } from '../../../src/features/sharing/methods.ts';
import { OWNER } from '../../../src/gate/principal.ts';
import { Shelf } from '../sharing/documents/shelf.js';

test("an edit beneath an agent's label counts as a change, also on a node too busy to catch up", async () => {
  const shelf = await Shelf.with({ 'diary/may.md': 'Nothing much.' }, {});
  onTestFinished(() => shelf.close());
  await shelf.status();
  shelf.core.documents.catchUp = async () => {};
  const kind = callCards({
    ...shelf.core,
    describe: (_target, input) => vaultTargets.label(shelf.core, input),
  });
  const card = { call: { method: 'label', input: { path: 'diary', sensitivity: 'friends' } } };
  const atApproval = () => kind.prepare(card, {}, OWNER).then(() => kind.fingerprint(card));
  const shown = kind.fingerprint(card);
  expect(await atApproval()).toBe(shown);
  shelf.write('diary/may.md', 'What the card never showed.');
  expect(await atApproval()).not.toBe(shown);
});
