import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { NuncioError } from '../protocol/errors.ts';
import type { Home } from '../protocol/home.ts';
import { SECOND } from '../protocol/time.ts';
import { replaceFile } from '../system/durable-file.ts';
import { newId } from '../system/random-id.ts';
import { takingTurns } from '../system/turns.ts';
import { unlessFailing } from '../system/unless-failing.ts';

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

/** An entry in the Secret Service's default collection, which outlasts a reboot. */
function keychainEntry(place: string[], name: string) {
  const attributes = ['application', 'nuncio', ...place, 'name', name];
  const read = (): Promise<string | undefined> => secretTool(['lookup', ...attributes]);
  return {
    read,
    /** Whether the keychain now holds exactly this value. */
    async write(value: string) {
      const stored = await secretTool(['store', `--label=Nuncio: ${name}`, ...attributes], value);
      return stored !== undefined && (await read()) === value;
    },
    clear: () => secretTool(['clear', ...attributes]),
  };
}

/** What the node must present to others. It stays out of the store, which is copied and shown. */
interface Secrets {
  /** Rejects with `keychain-unavailable` if the secret is in a keychain that does not give it up. */
  get(name: string): Promise<string | undefined>;
  set(name: string, value: string): Promise<void>;
  remove(name: string): Promise<void>;
  names(): string[];
  /** Reads the keychain's secrets into memory, so that no later `get` waits for it. */
  preload(): Promise<void>;
}

/** A file with the id of the keychain's entry, so that a locked secret never looks unset, and the home can move. */
const MARKER = '.keychain';

const byHome = new Map<string, Secrets>();

export function secretsOf(home: Home): Secrets {
  if (!byHome.has(home.root)) byHome.set(home.root, openSecrets(home));
  return byHome.get(home.root)!;
}

function openSecrets({ root, secrets: folder }: Home): Secrets {
  const fileOf = (name: string): string => join(folder, `${encodeURIComponent(name)}.secret`);
  const markerOf = (name: string): string => join(folder, encodeURIComponent(name) + MARKER);
  /** `undefined` is a read that failed. */
  const remembered = new Map<string, string | undefined>();
  const reading = new Map<string, Promise<void>>();
  const inTurn = takingTurns();

  const idOf = (name: string): string | undefined =>
    unlessFailing(() => readFileSync(markerOf(name), 'utf8'));

  /** A marker of the first release is empty: its entry is under the home's path. */
  function entryOf(name: string): ReturnType<typeof keychainEntry> | undefined {
    const id = idOf(name);
    return id === undefined ? undefined : keychainEntry(id ? ['entry', id] : ['home', root], name);
  }

  /** Resolves with whether the keychain took it. */
  async function enterKeychain(name: string, value: string): Promise<boolean> {
    const [earlier, id] = [entryOf(name), newId(16)];
    const entry = keychainEntry(['entry', id], name);
    if (!(await entry.write(value))) return entry.clear().then(() => false);
    replaceFile(markerOf(name), id);
    remembered.set(name, value);
    rmSync(fileOf(name), { force: true });
    await earlier?.clear();
    return true;
  }

  function load(name: string): Promise<void> {
    const read = async (): Promise<void> => {
      const value = await entryOf(name)?.read();
      if (value !== undefined)
        await inTurn(
          async () => idOf(name) === '' && !existsSync(fileOf(name)) && enterKeychain(name, value),
        ).catch(() => {});
      // A value that was set meanwhile is the newer one.
      remembered.set(name, remembered.get(name) ?? value);
      reading.delete(name);
    };
    if (!reading.has(name)) reading.set(name, read());
    return reading.get(name)!;
  }

  async function leaveKeychain(name: string): Promise<void> {
    const entry = entryOf(name);
    rmSync(markerOf(name), { force: true });
    remembered.delete(name);
    await entry?.clear();
  }

  return {
    async get(name) {
      if (existsSync(fileOf(name))) return readFileSync(fileOf(name), 'utf8');
      if (!existsSync(markerOf(name))) return undefined;
      // After a failure the keychain is tried again, but the caller does not wait for that.
      if (!remembered.has(name)) await load(name);
      else if (remembered.get(name) === undefined) void load(name);
      const value = remembered.get(name);
      if (value !== undefined) return value;
      throw new NuncioError(
        'keychain-unavailable',
        `The secret "${name}" was put in the keychain, which is now locked, absent or without it.`,
        'Unlock the keychain and try again, or set the secret anew.',
      );
    },
    set: (name, value) =>
      inTurn(async () => {
        mkdirSync(folder, { recursive: true, mode: 0o700 });
        if (await enterKeychain(name, value)) return;
        replaceFile(fileOf(name), value);
        await leaveKeychain(name);
      }),
    remove: (name) =>
      inTurn(async () => {
        rmSync(fileOf(name), { force: true });
        await leaveKeychain(name);
      }),
    names: () =>
      (existsSync(folder) ? readdirSync(folder) : [])
        .filter((file) => /\.(secret|keychain)$/.test(file))
        .map((file) => decodeURIComponent(file.replace(/\.\w+$/, ''))),
    async preload() {
      const markers = existsSync(folder) ? readdirSync(folder).filter((file) => file.endsWith(MARKER)) : [];
      await Promise.all(markers.map((file) => load(decodeURIComponent(basename(file, MARKER)))));
    },
  };
}
