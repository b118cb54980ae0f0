import { execFile } from 'node:child_process';
import { SECOND } from '../protocol/time.ts';

/** A locked keychain may ask for its password, and nobody may be there to answer. */
const KEYCHAIN_MS = 5 * SECOND;

/** Resolves with nothing if the tool is missing, fails or takes too long. */
function secretTool(words: string[], input = ''): Promise<string | undefined> {
  return new Promise((resolve) => {
    const options = { timeout: KEYCHAIN_MS, killSignal: 'SIGKILL' } as const;
    const child = execFile('secret-tool', words, options, (error, output) =>
      resolve(error ? undefined : output),
    );
    // A tool that exits without reading is reported by its status.
    child.stdin?.on('error', () => {}).end(input);
  });
}

export interface KeychainEntry {
  read(): Promise<string | undefined>;
  /** Whether the keychain now holds exactly this value. */
  write(value: string): Promise<boolean>;
  clear(): Promise<unknown>;
}

/** An entry in the Secret Service's default collection, which outlasts a reboot. */
export function keychainEntry(homeRoot: string, name: string): KeychainEntry {
  const attributes = ['application', 'nuncio', 'home', homeRoot, 'name', name];
  const read = (): Promise<string | undefined> => secretTool(['lookup', ...attributes]);
  return {
    read,
    async write(value) {
      const stored = await secretTool(['store', `--label=Nuncio: ${name}`, ...attributes], value);
      return stored !== undefined && (await read()) === value;
    },
    clear: () => secretTool(['clear', ...attributes]),
  };
}
