import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve, join } from 'node:path';
import type * as CoreBundle from '../../core/main.ts';
import { type OwnerKey, deriveOwnerKey } from '../../identity/passphrase.ts';
import { NuncioError, asLocalError, isDiskFull, type ErrorCode } from '../../protocol/errors.ts';
import { type Home, homePaths } from '../../protocol/home.ts';
import type { RpcResponse } from '../../protocol/rpc.ts';
import {
  type Client,
  requestLine,
  resultIn,
  clientOn,
  connectToSocket,
  RemoteError,
} from '../../system/control-client.ts';
import {
  addressAt,
  bearerOf,
  CONNECT_MS,
  ConnectionError,
  connectRemotely,
  noNodeAt,
  refusalIn,
  type Remote,
} from '../../system/remote-control.ts';
import { currentPassphrase, firstPassphrase } from './prompts.ts';
import { printJson, complain, say } from './terminal.ts';

/** The Core is a bundle of its own, so that a command which only talks to the node starts quickly. */
export function loadCore(): Promise<typeof CoreBundle> {
  return import(new URL('core.js', import.meta.url).href);
}

/** The same gate as a running node's, on the node's files. */
export async function openOffline(home: Home): Promise<Client> {
  const { answerRpc, openCore } = await loadCore();
  const { core, close } = openCore(home);
  const session = core.newSession();
  const call = async (method: string, params: unknown): Promise<unknown> =>
    resultIn(
      JSON.parse(JSON.stringify(await answerRpc(session, requestLine(1, method, params)))) as RpcResponse,
    );
  return { call, closed: Promise.resolve(), close } as Client;
}

function remoteInEnvironment(): Remote | undefined {
  const { NUNCIO_URL: url, NUNCIO_TOKEN_FILE: tokenFile } = process.env;
  return url ? { url, tokenFile: tokenFile ? resolve(tokenFile) : undefined } : undefined;
}

async function saltAt(address: URL): Promise<string> {
  const response = await fetch(address, {
    redirect: 'manual',
    signal: AbortSignal.timeout(CONNECT_MS),
  }).catch((error: Error) => {
    throw noNodeAt(address, (error.cause as NodeJS.ErrnoException | undefined)?.code ?? error.message);
  });
  const body = await response.text();
  const salt = /^\{"salt":"([^"]+)"\}$/.exec(body)?.[1];
  if (!salt) throw refusalIn(address, response.status, body);
  return salt;
}

/** As the owner where `keyFor` has a passphrase, and otherwise with the token. */
export async function connectToUrl(
  remote: Remote,
  keyFor?: (salt: () => Promise<string>) => Promise<OwnerKey | undefined>,
): Promise<Client> {
  try {
    const address = addressAt(remote, '/salt');
    const ownerKey = await keyFor?.(() => saltAt(address));
    return clientOn(await connectRemotely(remote, ownerKey ? `Owner ${ownerKey}` : bearerOf(remote)));
  } catch (error) {
    throw error instanceof ConnectionError ? new NuncioError(error.code, error.message, error.hint) : error;
  }
}

export const EXIT = { done: 0, failed: 1, usage: 2, notRunning: 3, waiting: 4 } as const;
export type ExitStatus = (typeof EXIT)[keyof typeof EXIT];

/** Who runs the commands. It outlives one command in `shell` and `demo`, so that the passphrase is asked once. */
export class Credentials {
  #passphrase: string | undefined;
  #ownerKey: Promise<OwnerKey | undefined> | undefined;

  /** Without a passphrase, it is read from its file or asked for when first needed. */
  constructor(passphrase?: string) {
    this.#passphrase = passphrase;
  }

  /** The passphrase for a new node. */
  async choose(): Promise<string> {
    return this.#passphrase ?? firstPassphrase();
  }

  /** Known once they have been presented. */
  async isOwner(): Promise<boolean> {
    return (await this.#ownerKey) !== undefined;
  }

  replace(passphrase: string): void {
    this.#passphrase = passphrase;
    this.#ownerKey = undefined;
  }

  /** Nothing, where no passphrase is given. */
  ownerKey(askSalt: () => Promise<string>): Promise<OwnerKey | undefined> {
    const derive = async (): Promise<OwnerKey | undefined> => {
      const passphrase = this.#passphrase ?? (await currentPassphrase());
      return passphrase === undefined ? undefined : deriveOwnerKey(passphrase, await askSalt());
    };
    return (this.#ownerKey ??= derive());
  }

  async present(client: Client): Promise<void> {
    const ownerKey = await this.ownerKey(
      async () => ((await client.call('session.salt', {})) as { salt: string }).salt,
    );
    if (ownerKey) await client.call('session.open', { ownerKey });
  }
}

/** One command's surroundings. */
export class Invocation {
  readonly home: Home;
  /** Where NUNCIO_URL names the node. `--home` overrides it. */
  readonly remote: Remote | undefined;
  readonly isJson: boolean;
  readonly credentials: Credentials;
  readonly #clients: Client[] = [];

  constructor(options: { home?: string | undefined; json?: boolean | undefined }, credentials: Credentials) {
    this.home = homePaths(options.home ?? (process.env['NUNCIO_HOME'] || join(homedir(), '.nuncio')));
    this.remote = options.home === undefined ? remoteInEnvironment() : undefined;
    this.isJson = options.json ?? false;
    this.credentials = credentials;
  }

  async connect({ worksOffline = false, isAnonymous = false } = {}): Promise<Client> {
    if (this.remote) {
      // Nothing is open to everyone there, so without a token even `status` takes the passphrase.
      const isTokenEnough = isAnonymous && this.remote.tokenFile;
      const client = await connectToUrl(
        this.remote,
        isTokenEnough ? undefined : (salt) => this.credentials.ownerKey(salt),
      );
      this.#clients.push(client);
      return client;
    }
    const client = await connectToSocket(this.home.controlSocket).catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'EACCES')
        throw new NuncioError('unusable-home', `${this.home.root} belongs to another user.`);
      if (worksOffline) return openOffline(this.home);
      const hint = existsSync(this.home.key)
        ? 'Start it with "nuncio up --detach".'
        : 'There is none there yet: "nuncio init --name NAME" makes one.';
      throw new NuncioError('not-running', `No node is running in ${this.home.root}.`, hint);
    });
    this.#clients.push(client);
    if (!isAnonymous) await this.credentials.present(client);
    return client;
  }

  /** Prints a result as JSON, or for a person. */
  report<Result>(result: Result, show: (result: Result) => void): void {
    if (this.isJson) printJson(result);
    else show(result);
  }

  disconnect(): void {
    for (const client of this.#clients.splice(0)) client.close();
  }
}

const STATUSES: Partial<Record<ErrorCode, ExitStatus>> = {
  'invalid-input': EXIT.usage,
  'not-running': EXIT.notRunning,
  'not-initialised': EXIT.notRunning,
};

/** A fault of the command line itself is in no log, so its own words are shown. */
export function explained(thrown: unknown): NuncioError {
  return thrown instanceof NuncioError || isDiskFull(thrown)
    ? asLocalError(thrown)
    : new NuncioError('internal', String(thrown));
}

/** Prints why a command did not finish, and returns its exit status. */
export function reportFailure(thrown: unknown, isJson: boolean): ExitStatus {
  const error = explained(thrown);
  const { code, message, hint } = error;
  if (error instanceof RemoteError && error.card) {
    if (isJson) printJson({ outcome: 'pending', request: error.card, card: error.card, message, hint });
    else for (const line of [message, hint ?? '']) say(line);
    return EXIT.waiting;
  }
  if (isJson) printJson({ error: { code, message, hint } });
  else complain(error);
  return STATUSES[code] ?? EXIT.failed;
}
