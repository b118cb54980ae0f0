import { cpSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createVaultHandlers } from '../../../../src/confined/vault/handlers.ts';
import { FILE_LIMITS } from '../../../../src/confined/vault/limits.ts';
import { Parser } from '../../../../src/confined/vault/parser.ts';
import { browsingHandlers } from '../../../../src/features/sharing/browsing.ts';
import { Documents } from '../../../../src/features/sharing/documents/documents.ts';
import { vaultHandlers } from '../../../../src/features/sharing/methods.ts';
import { OWNER } from '../../../../src/gate/principal.ts';
import { Scopes } from '../../../../src/gate/scopes.ts';
import { ShownNames } from '../../../../src/gate/shown-names.ts';
import { decideNow } from '../../../../src/gate/standing.ts';
import { JOBS } from '../../../../src/protocol/jobs.ts';
import { openStore } from '../../../../src/store/store.ts';
import { newFolder } from '../../../support/folders.js';
import { slowClock } from '../../../support/slow-clock.js';

const parser = new Parser(FILE_LIMITS);
const BOB = { id: 'bob', level: 'friend' };

/** A real folder, store, document list and Vault in one process. The list looks only when told to. */
export class Shelf {
  root = newFolder('nuncio-shelf');
  vault = join(this.root, 'vault');
  /** Called before and after each job, when earlier results can already be asked for. */
  onJob = () => {};
  /** Whether it stays attached between looks, and so walks only where its watcher saw a change. */
  isWatching = false;
  #isAttached = false;

  static async with(files, labels = { '.': 'friends' }) {
    const shelf = new Shelf();
    mkdirSync(shelf.vault);
    for (const [path, content] of Object.entries(files)) shelf.write(path, content);
    shelf.open();
    for (const [path, sensitivity] of Object.entries(labels)) await shelf.label(path, sensitivity);
    return shelf;
  }

  open() {
    this.handlers ??= createVaultHandlers({ vault: this.vault, index: join(this.root, 'index') }, parser);
    this.store = openStore(join(this.root, 'store.sqlite'));
    this.store.database.run('pragma synchronous = off');
    const documents = new Documents(this.vault, this.store, { warn() {} });
    this.core = {
      store: this.store,
      documents,
      scopes: new Scopes(this.store),
      names: new ShownNames(this.store),
    };
  }

  async #running(work) {
    const call = async (kind, input) => {
      this.onJob();
      const output = await this.handlers[kind](input);
      this.onJob();
      return JOBS.vault[kind].output.parse(output);
    };
    if (!this.#isAttached) this.core.documents.attach({ call });
    this.#isAttached = true;
    try {
      await this.core.documents.refresh();
      return await work();
    } finally {
      if (!this.isWatching) this.#detach();
    }
  }

  #detach() {
    this.core.documents.detach();
    this.#isAttached = false;
  }

  restart() {
    this.#detach();
    this.store.database.close();
    this.open();
  }

  /** Looks at the folder one step to a commit, and restarts after so many. Returns whether that cut it short. */
  async crashAfter(commits) {
    using _clock = slowClock();
    const { database } = this.store;
    const [commit, crash] = [database.transaction.bind(database), new Error('crash')];
    database.transaction = (work) => {
      if (commits-- > 0) return commit(work);
      throw crash;
    };
    const outcome = await this.status().catch((error) => (error === crash ? error : Promise.reject(error)));
    this.restart();
    return outcome === crash;
  }

  close() {
    this.#detach();
    this.store.database.close();
    rmSync(this.root, { recursive: true });
  }

  at(path) {
    mkdirSync(dirname(join(this.vault, path)), { recursive: true });
    return join(this.vault, path);
  }

  write = (path, content) => writeFileSync(this.at(path), content);
  move = (from, to) => renameSync(this.at(from), this.at(to));
  copy = (from, to) => cpSync(this.at(from), this.at(to), { recursive: true });
  remove = (path) => rmSync(join(this.vault, path), { recursive: true });

  label(path, sensitivity, open) {
    return this.#running(async () =>
      (await vaultHandlers.label(this.core, { path, sensitivity, open }, OWNER))(),
    );
  }

  /** Each file's row in `vault status`, by path, after a look at the folder. */
  async status() {
    const { files } = await this.#running(() => vaultHandlers['vault.status'](this.core, {}, OWNER));
    return Object.fromEntries(files.map((file) => [file.path, file]));
  }

  async labelsOf(...paths) {
    const files = await this.status();
    return paths.map((path) => files[path].sensitivity);
  }

  treeRow(path) {
    const { rows } = browsingHandlers['vault.tree'](this.core, { open: [{ path: '.', limit: 100 }] });
    return rows.find((row) => row.path === path);
  }

  verdictFor(peer, operation, path) {
    return decideNow(this.store, { ...BOB, id: peer }, operation, this.store.documents.at(path)).verdict;
  }

  /** What the Vault finds in a friend's scope at this moment. */
  found(question) {
    const scope = this.core.scopes.for(BOB, 'summary.read').bitmap;
    const { passages } = this.handlers.search({ question, scope, view: 'redacted', limit: 100 });
    return passages.flatMap(({ sentences }) => sentences.map(({ text }) => text));
  }
}
