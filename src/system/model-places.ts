import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { IN_CONTAINERS } from '../protocol/containers.ts';
import { INSIDE } from '../protocol/home.ts';
import { bytesOf, filesOf, megabytes, PINNED_MODELS } from '../protocol/model-pins.ts';

/** All of a user's nodes share it. */
export function modelsFolder(env = process.env): string {
  if (IN_CONTAINERS) return INSIDE.models;
  if (env['NUNCIO_MODELS_DIR']) return resolve(env['NUNCIO_MODELS_DIR']);
  const cache = env['XDG_CACHE_HOME'] ?? '';
  return join(isAbsolute(cache) ? cache : join(homedir(), '.cache'), 'nuncio/models');
}

export const hubAddress = (env = process.env): string =>
  (env['HF_ENDPOINT'] || 'https://huggingface.co').replace(/\/+$/, '');

/** The address of a mirror or a proxy may hold one. */
export const withoutPassword = (text: string): string =>
  text.replace(/\S*@/, (login) => /^.*?\/\//.exec(login)?.[0] ?? '');

export const shownHub = (env = process.env): string => withoutPassword(hubAddress(env));

/** What the owner is told before anything is downloaded. */
export function describeDownload(): string[] {
  const total = megabytes(bytesOf(PINNED_MODELS.flatMap(filesOf)));
  return [
    `Search by meaning needs two models, ${total} in all, downloaded once from ${shownHub()} into ${modelsFolder()}:`,
    ...PINNED_MODELS.map(
      (model) => `  ${model.name} (${megabytes(bytesOf(filesOf(model)))}, ${model.licence})`,
    ),
  ];
}
