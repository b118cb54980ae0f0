import type { ModelsReport } from '../../../protocol/catalog/models.ts';
import type { Home } from '../../../protocol/home.ts';
import { PINNED_MODELS } from '../../../protocol/model-pins.ts';
import type { Finding } from '../../../sandbox/diagnose.ts';
import { connectToSocket } from '../../../system/control-client.ts';
import { modelsFolder } from '../../../system/model-places.ts';
import { ModelsFolder } from './folder.ts';
import { reportOn } from './report.ts';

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
