import { EncoderProcess } from '../../src/confined/encoder/process.ts';
import { ModelsFolder } from '../../src/features/sharing/models/folder.ts';
import { PINNED_MODELS } from '../../src/protocol/model-pins.ts';
import { modelsFolder } from '../../src/system/model-places.ts';
import { hubSource } from '../../src/features/sharing/models/sources.ts';

/**
 * The folder of the real models: the user's own, which the first call downloads (951 MB).
 * It looks past the variables with which vitest.config.js keeps all other tests from that folder and the hub.
 */
export async function models() {
  const env = { ...process.env, HF_HUB_OFFLINE: '', NUNCIO_MODELS_DIR: process.env.NUNCIO_TEST_MODELS_DIR };
  const folder = new ModelsFolder(modelsFolder(env), PINNED_MODELS);
  await folder.complete(hubSource(env), new AbortController().signal);
  return folder.path;
}

/** The real models, for the Vault's and the Brain's handlers. */
export async function encoders() {
  const options = { models: await models() };
  return { embedder: new EncoderProcess('embed', options), reranker: new EncoderProcess('rerank', options) };
}
