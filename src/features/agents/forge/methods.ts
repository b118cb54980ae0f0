import type { Handlers } from '../../../gate/call.ts';
import { viewOfCard } from '../../../gate/cards.ts';
import type { FORGE_METHODS } from '../../../protocol/catalog/forges.ts';
import { invalidInput, NuncioError, noSuch } from '../../../protocol/errors.ts';
import type { Forge } from '../../../protocol/forges.ts';
import { secretsOf } from '../../../store/secrets.ts';
import { realPath } from '../../../system/real-path.ts';
import { type ChangesNeeds, changesOf, noteChanges, requireRest } from '../runs/changes.ts';
import { registeredWorkspace } from '../workspaces.ts';
import { forgeApi } from './api.ts';
import { checkedForge, forgeOf, forgesOf, noForge, tokenName } from './forges.ts';
import { PUBLISH, publicationCard } from './publication.ts';

const others = (core: ChangesNeeds, workspace: string): Forge[] =>
  forgesOf(core).filter((each) => each.workspace !== workspace);

/** Workspaces of one repository share its token, so the last takes it along. */
async function dropToken(core: ChangesNeeds, workspace: string, kept?: string): Promise<boolean> {
  const old = forgesOf(core).find((each) => each.workspace === workspace);
  if (old && old.url !== kept && !others(core, workspace).some(({ url }) => url === old.url))
    await secretsOf(core.home).remove(tokenName(old));
  return old !== undefined;
}

export const forgeHandlers: Handlers<ChangesNeeds, typeof FORGE_METHODS> = {
  async 'forges.add'(core, { workspace, url, kind, token }) {
    const forge = checkedForge(registeredWorkspace(core, workspace), url, kind);
    if (token) await secretsOf(core.home).set(tokenName(forge), token);
    else if (!forgesOf(core).some((each) => each.url === forge.url))
      throw invalidInput('token: must be given for a new address');
    await dropToken(core, forge.workspace, forge.url);
    return () => {
      core.store.facts.set('forges', [...others(core, forge.workspace), forge]);
      return forge;
    };
  },

  'forges.list': (core) => ({ forges: forgesOf(core) }),

  async 'forges.try'(core, { workspace }) {
    const forge = forgeOf(core, realPath(workspace) ?? workspace);
    if (!forge) throw noForge(workspace);
    return { defaultBranch: await forgeApi(core, forge).defaultBranch() };
  },

  async 'forges.remove'(core, given) {
    const workspace = realPath(given.workspace) ?? given.workspace;
    if (!(await dropToken(core, workspace))) throw noForge(workspace);
    return () => {
      core.store.facts.set('forges', others(core, workspace));
      return {};
    };
  },

  async 'runs.publish'(core, { id, ...wishes }) {
    const { store, approvals } = core;
    const run = store.runs.get(id);
    if (!run) throw noSuch(`run ${id}`, 'runs');
    requireRest(run);
    const changes = await changesOf(core, run);
    const draft = await publicationCard(core, run, changes, wishes);
    return () => {
      requireRest(store.runs.get(id)!);
      for (const card of store.cards.openFor(draft.asker).filter(({ call }) => call.method === PUBLISH)) {
        if (card.state !== 'pending') throw new NuncioError('busy', `Card ${card.id} is being sent.`);
        approvals.withdraw(card, 'A newer card took its place.');
      }
      noteChanges(core, id, { fingerprint: changes.fingerprint, files: changes.files.length });
      return { card: viewOfCard(approvals.raise(draft)) };
    };
  },
};
