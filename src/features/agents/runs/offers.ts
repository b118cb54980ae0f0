// The card that ends a run's turn: to apply its changes to the checkout, or to publish them on the forge.
import type { CardKind } from '../../../gate/call.ts';
import type { CardDraft } from '../../../gate/cards.ts';
import { agentOfRun } from '../../../gate/principal.ts';
import { COPY_LIMITS } from '../../../protocol/copies.ts';
import { asLocalError } from '../../../protocol/errors.ts';
import type { Forge, Publication } from '../../../protocol/forges.ts';
import type { RunChanges } from '../../../protocol/runs.ts';
import type { Run } from '../../../store/runs.ts';
import { forgeOf } from '../forge/forges.ts';
import { numberOn, PUBLISH, publicationCard } from '../forge/publication.ts';
import { prepareSending } from '../forge/send.ts';
import { type ChangesNeeds, changesOf, noteChanges, shownOnCard } from './changes.ts';

function applyingCard(core: ChangesNeeds, { id, agent }: Run, changes: RunChanges): CardDraft | void {
  const { fingerprint, files, patch, folder } = changes;
  if (files.length === 0) return;
  const count = files.length === 1 ? files[0]!.path : `${files.length} files`;
  const summary = `${agent} changed ${count} in its copy of ${folder}`.slice(0, 200);
  if (patch.length > COPY_LIMITS.patchCharactersOnCard)
    return core.approvals.notify(summary, `That is too long for a card. "nuncio runs diff ${id}" shows it.`);
  return {
    kind: 'changes',
    asker: agentOfRun(id).id,
    summary,
    call: { method: 'runs.apply', input: { id, fingerprint } },
    reason: 'Approving applies these changes to your files. Denying leaves them in the copy.',
    shows: shownOnCard(changes),
    fingerprint,
  };
}

async function publishingCard(
  core: ChangesNeeds,
  run: Run,
  forge: Forge,
  changes: RunChanges,
): Promise<CardDraft | void> {
  // A run that failed or was stopped has no answer to post.
  const hasAnswer = run.state === 'working' && numberOn(forge, run) && core.store.runs.lastOf(run.id, 'text');
  if (changes.files.length === 0 && !hasAnswer) return;
  return publicationCard(core, run, changes).catch((error: unknown) =>
    core.approvals.notify(
      `The work of run ${run.id} cannot be offered for ${forge.url}`,
      `${asLocalError(error).message} It is kept: see "nuncio runs diff ${run.id}" and "nuncio runs publish ${run.id}".`,
    ),
  );
}

/** Puts the run's changes before the owner, once for each state of them. */
export async function offerChanges(core: ChangesNeeds, id: string): Promise<void> {
  const run = core.store.runs.get(id)!;
  if (!run.details.copy) return;
  const changes = await changesOf(core, run);
  const { fingerprint, files } = changes;
  const isDue = (): boolean => {
    const { copy, waiting } = core.store.runs.get(id)!.details;
    return copy !== undefined && waiting?.fingerprint !== fingerprint;
  };
  if (!isDue()) return;
  const forge = run.details.start && forgeOf(core, run.workspace);
  const card =
    forge && forge.kind !== 'bitbucket'
      ? await publishingCard(core, run, forge, changes)
      : applyingCard(core, run, changes);
  if (!isDue()) return;
  noteChanges(core, id, { fingerprint, files: files.length });
  if (card) core.approvals.raise(card);
}

export const changesCards = (core: ChangesNeeds): CardKind => ({
  fingerprint: ({ asker }) => core.store.runs.of(asker)?.details.waiting?.fingerprint,
  async prepare({ call }, _answer, caller) {
    const act =
      call.method === PUBLISH
        ? await prepareSending(core, call.input as Publication)
        : () => caller.dispatch(caller, call.method, call.input);
    return async () => ({ held: null, result: await act() });
  },
});
