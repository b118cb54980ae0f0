import { IN_CONTAINERS } from '../../protocol/containers.ts';
import { NuncioError } from '../../protocol/errors.ts';
import type { SettingKey } from '../../protocol/settings.ts';
import type { ModelChoice } from '../../sandbox/model-host.ts';
import { checkModelFile, findModelServer } from '../../sandbox/model-server.ts';
import type { Settings } from '../../store/settings.ts';

export function modelChoice(settings: Settings): ModelChoice {
  const url = settings.get('model.url');
  return { file: settings.get('model.file'), url, name: url && settings.get('model.name') };
}

/** Refuses a model that cannot work, also while the node is down. */
export async function checkModelSetting(settings: Settings, key: SettingKey, value: unknown): Promise<void> {
  if (!value || (key !== 'model.file' && key !== 'model.url')) return;
  if (key === 'model.url' && IN_CONTAINERS)
    throw new NuncioError(
      'invalid-input',
      "A container cannot reach a server on the machine's loopback.",
      'Attach a GGUF file with the Compose profile "model".',
    );
  if (key === 'model.file') {
    checkModelFile(value as string);
    await findModelServer();
  }
  const other = key === 'model.file' ? 'model.url' : 'model.file';
  if (settings.get(other))
    throw new NuncioError(
      'invalid-input',
      `A node has one model, and ${other} is set.`,
      `Unset it first: nuncio config set ${other} ""`,
    );
}
