import { relative } from 'node:path';
import type { Parts } from '../../../gate/parts.ts';
import { agentOfRun } from '../../../gate/principal.ts';
import { type ChangedFile, type Changes } from '../../../protocol/copies.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { describeFile, isBusy, type RunChanges } from '../../../protocol/runs.ts';
import { gitFoldersOf } from '../../../sandbox/search.ts';
import type { Card } from '../../../store/cards.ts';
import type { Run } from '../../../store/runs.ts';
import { isNamedAsSecret, isSetting } from '../../../system/sensitive-paths.ts';
import { registeredWorkspace } from '../workspaces.ts';
import { type CopyNeeds, workOnCopy } from './copies.ts';

export type ChangesNeeds = CopyNeeds & Pick<Parts, 'approvals' | 'events'>;

const named = (names: string): RegExp =>
  new RegExp(`(^|/)(${names.trim().split(/\s+/).join('|')})(/|$)`, 'i');

const HOOKS =
  named(String.raw`\.husky \.githooks (git-?)?hooks/(pre|post|commit|prepare)-[^/.]+ \.pre-commit-config\.ya?ml
  \.?lefthook[^/]* \.lintstagedrc[^/]*`);
const SETTINGS =
  named(String.raw`\.git(attributes|modules|ignore) \.devcontainer \.idea \.cargo \.yarnrc[^/]* \.yarn
  \.?mise\.toml \.tool-versions (AGENTS|CLAUDE|GEMINI|QWEN)\.md HEAD commondir`);
const BUILD_SCRIPTS =
  named(String.raw`package\.json [^/]*[.-]lock(\.json|\.yaml)? go\.(mod|sum) (GNU)?makefile[^/]* [^/]*\.mk
  \.?justfile taskfile\.ya?ml rakefile gemfile [^/]*\.gemspec setup\.(py|cfg) conftest\.py (nox|gulp|grunt)file\.\w+ tox\.ini
  pyproject\.toml requirements[^/]*\.txt [^/]*\.pth cargo\.toml build\.rs [^/]*\.gradle(\.kts)? gradlew pom\.xml
  cmakelists\.txt [^/]*\.cmake meson\.build configure(\.ac)? binding\.gyp composer\.json [^/]*\.(cs|vb|fs)proj [^/]*\.nix
  [^/]*\.config\.[cm]?[jt]s \.[^/]*rc\.[cm]?js \.pnpmfile\.cjs [^/]*\.(sh|bash|ps1|bat) (docker|container)file[^/]*
  (docker-)?compose[^/]*\.ya?ml \.(github|gitea|forgejo)/(workflows|actions) \.gitlab-ci\.yml \.circleci \.ci jenkinsfile`);

/** Why a file deserves a second look: most of these can run something on the owner's machine without being called. */
function marksOf({ path, mode, isBinary }: ChangedFile, within: string): string[] {
  const marks = {
    hook: HOOKS.test(path),
    setting: !HOOKS.test(path) && (isSetting(path) || SETTINGS.test(path)),
    'build script': BUILD_SCRIPTS.test(path),
    secret: isNamedAsSecret(path),
    executable: mode === '100755',
    link: mode === '120000',
    'binary, not shown': isBinary,
    'outside the workspace': within !== '' && !path.startsWith(`${within}/`),
  };
  return Object.entries(marks).flatMap(([mark, applies]) => (applies ? mark : []));
}

export function marked({ id, workspace, details }: Run, { fingerprint, files, patch }: Changes): RunChanges {
  const folder = details.copy!.top;
  const within = relative(folder, workspace);
  const view = (file: ChangedFile) => ({
    path: file.path,
    change: file.change,
    marks: marksOf(file, within),
  });
  return { id, folder, fingerprint, files: files.map(view), patch };
}

function requireCopy({ id, details }: Run): void {
  if (!details.copy)
    throw new NuncioError('not-found', `Run ${id} has no copy: it was discarded, or is not made yet.`);
}

export async function changesOf(core: CopyNeeds, run: Run): Promise<RunChanges> {
  requireCopy(run);
  return marked(run, await workOnCopy(core, run.id, 'compare', {}));
}

/** Notes what waits to be applied, and withdraws the card for anything else. Nothing stands for "not known". */
export function noteChanges(
  { store, approvals, events }: ChangesNeeds,
  id: string,
  waiting: Run['details']['waiting'],
): void {
  store.runs.note(id, { waiting });
  for (const card of store.cards.openFor(agentOfRun(id).id))
    if (card.kind === 'changes' && card.state === 'pending' && card.fingerprint !== waiting?.fingerprint)
      approvals.withdraw(card, 'These changes no longer wait.');
  setImmediate(() => events.emit('run', id));
}

export const shownOnCard = ({ id, files, patch }: RunChanges): Card['shows'] => [
  { title: 'Files', text: files.map(describeFile).join('\n') || 'None: the branch has them already.' },
  { title: `Diff of run ${id}`, text: patch.trimEnd() },
];

export function requireRest(run: Run): void {
  requireCopy(run);
  if (isBusy(run.state))
    throw new NuncioError('busy', `Run ${run.id} is still at work.`, 'Wait for its turn to end, or stop it.');
}

export async function applyChanges(core: CopyNeeds, run: Run, fingerprint: string): Promise<RunChanges> {
  requireRest(run);
  const { top } = run.details.copy!;
  if (registeredWorkspace(core, run.workspace) !== run.workspace)
    throw new NuncioError('target-changed', `${run.workspace} now leads to another folder.`);
  const access = { writes: [top], reads: gitFoldersOf(top).filter((folder) => folder === `${top}/.git`) };
  return marked(run, await workOnCopy(core, run.id, 'apply', { top, fingerprint }, access));
}
