import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { deriveOwnerKey, type OwnerKey } from '../../identity/passphrase.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { homePaths, type Home } from '../../protocol/home.ts';
import { connectToSocket, type Client } from '../../system/control-client.ts';
import type { Remote } from '../../system/remote-control.ts';
import { openOffline } from './offline.ts';
import { currentPassphrase, firstPassphrase } from './prompts.ts';
import { connectToUrl, remoteInEnvironment } from './remote.ts';
import { printJson } from './terminal.ts';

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
