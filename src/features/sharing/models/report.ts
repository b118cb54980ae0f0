import type { ModelRole, ModelsReport } from '../../../protocol/catalog/models.ts';
import type { NuncioError } from '../../../protocol/errors.ts';
import type { Home } from '../../../protocol/home.ts';
import { bytesOf, megabytes, type PinnedFile, PINNED_MODELS } from '../../../protocol/model-pins.ts';
import type { Finding } from '../../../sandbox/diagnose.ts';
import { connectToSocket } from '../../../system/control-client.ts';
import { shownHub, modelsFolder } from '../../../system/model-places.ts';
import { ModelsFolder } from './folder.ts';

/** What a Core knows beyond what the folder shows. */
interface Doings {
  env?: NodeJS.ProcessEnv | undefined;
  isWanted: boolean;
  isWorking: boolean;
  error?: NuncioError | undefined;
  failed?: ModelRole | undefined;
  damaged: string[];
}

function stateOf(
  folder: ModelsFolder,
  files: PinnedFile[],
  doings: Doings,
): ModelsReport['models'][number]['state'] {
  const states = files.map((file) => folder.stateOf(file));
  if (states.includes('damaged')) return 'damaged';
  if (states.includes('missing')) return doings.isWorking ? 'downloading' : 'missing';
  if (states.includes('unchecked')) return 'unchecked';
  return doings.failed === files[0]?.model.role ? 'failed' : 'ready';
}

function whyKeywords(folder: ModelsFolder, { isWanted, isWorking, error, failed }: Doings): string | null {
  if (!isWanted)
    return 'The setting search.by is keywords. "nuncio config set search.by meaning" changes that.';
  if (folder.lacking().length === 0)
    return failed
      ? `The ${failed} model could not be run. It is tried again after a pause; see the node's log.`
      : null;
  const damage = folder
    .inState('damaged')
    .map(({ path }) => `${path} is damaged. `)
    .join('');
  if (error) return `${damage}${error.message} A running node tries again by itself.`;
  if (!damage && folder.inState('missing').length === 0) return "The models' files are yet to be checked.";
  const progress = `${megabytes(folder.bytesHeld(folder.files))} of ${megabytes(bytesOf(folder.files))}`;
  return isWorking
    ? `${damage}The models are being downloaded: ${progress}.`
    : `${damage}The models are not complete (${progress}). "nuncio up" or "nuncio models fetch" gets them.`;
}

export function reportOn(folder: ModelsFolder, doings: Doings): ModelsReport {
  const { error, isWorking, damaged } = doings;
  const reason = whyKeywords(folder, doings);
  return {
    search: { by: reason ? 'keywords' : 'meaning', reason },
    folder: folder.path,
    isFetching: isWorking,
    failure: error ? { code: error.code, message: error.message, hint: error.hint } : null,
    damaged: [...new Set([...damaged, ...folder.inState('damaged').map(({ path }) => path)])],
    models: [...Map.groupBy(folder.files, ({ model }) => model)].map(
      ([{ name, role, revision, licence }, files]) => ({
        name,
        role,
        state: stateOf(folder, files, doings),
        bytes: bytesOf(files),
        bytesHeld: folder.bytesHeld(files),
        licence,
        source: `${shownHub(doings.env)}/${name}`,
        revision,
      }),
    ),
  };
}

async function askNode({ controlSocket }: Home): Promise<ModelsReport> {
  const client = await connectToSocket(controlSocket);
  return client.call('models', {}).finally(() => client.close());
}

/** For `doctor`, which hashes every file and downloads nothing. A node without the models is no fault. */
export async function examineModels(home: Home, isWanted: boolean): Promise<Finding> {
  const folder = new ModelsFolder(modelsFolder(), PINNED_MODELS);
  if (isWanted) await folder.check(folder.files);
  const found = reportOn(folder, { isWanted, isWorking: false, damaged: [] });
  // Only a running node knows of a download, or of a model that failed to run.
  const { search, models, failure, folder: path } = await askNode(home).catch(() => found);
  const ok = !isWanted || !models.some(({ state }) => state === 'damaged' || state === 'failed');
  const fix = failure?.hint ?? (ok ? undefined : 'nuncio models fetch');
  const detail = search.reason
    ? `keywords answer. ${search.reason}`
    : `by meaning, with the models in ${path}`;
  return { name: 'search', ok, detail, ...(fix && { fix }) };
}
