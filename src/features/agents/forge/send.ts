import { agentOfRun } from '../../../gate/principal.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import type { Publication } from '../../../protocol/forges.ts';
import type { ChangesNeeds } from '../runs/changes.ts';
import { workOnCopy } from '../runs/copies.ts';
import { registeredWorkspace } from '../workspaces.ts';
import { forgeApi } from './api.ts';
import { forgeOf } from './forges.ts';
import { remoteOf } from './start.ts';

/** Refuses without spending the card. What it returns runs once, when the card is `running` on disk. */
export async function prepareSending(
  core: ChangesNeeds,
  publication: Publication,
): Promise<() => Promise<{ link: string }>> {
  const { store, approvals } = core;
  const { id, url, body } = publication;
  if (store.facts.get('isPaused')) throw new NuncioError('paused');
  const forge = forgeOf(core, registeredWorkspace(core, store.runs.get(id)!.workspace));
  if (forge?.url !== url)
    throw new NuncioError('target-changed', `The workspace's forge is no longer ${url}. Nothing was sent.`);
  const [api, remote] = [forgeApi(core, forge), await remoteOf(core, forge)];

  return async () => {
    const { body: _body, ...asked } = publication;
    store.audit.note('run.publish', { asked });
    if ('comment' in publication) return { link: await api.comment(publication.comment, body) };
    const { commit, tree, branch, base, title, isOpen } = publication;
    const { published, waiting } = store.runs.get(id)!.details;
    await workOnCopy(core, id, 'push', { ...remote, commit, branch });
    const link = isOpen ? published!.link : await api.openPullRequest({ title, body, head: branch, base });
    store.database.transaction(() => {
      store.runs.note(id, { published: { url, tree, link } });
      if (store.runs.get(id)!.details.waiting?.fingerprint !== waiting?.fingerprint) return;
      store.runs.note(id, { waiting: waiting && { ...waiting, files: 0 } });
      for (const card of store.cards.openFor(agentOfRun(id).id))
        if (card.kind === 'changes' && card.state === 'pending') approvals.withdraw(card, `See ${link}.`);
    });
    return { link };
  };
}
