import { currentDocument } from '../../gate/exit-gate.ts';
import type { Attempt } from '../../gate/operation.ts';
import { running } from '../../gate/parts.ts';
import { OWNER, type Principal } from '../../gate/principal.ts';
import { scopeOf } from '../../gate/scopes.ts';
import { decideNow, isOnOffer, standingOf, viewFor } from '../../gate/standing.ts';
import type { Asker } from '../../policy/bond-engine.ts';
import type { Draft, FileDraft, Use } from '../../policy/draft.ts';
import { clearedIn } from '../../policy/redaction.ts';
import type { JobOutput } from '../../protocol/jobs.ts';
import type { Operation } from '../../protocol/terms.ts';
import type { IndexedDocument } from '../../store/documents.ts';
import type { Chosen } from './meaning.ts';
import type { Sharing } from './parts.ts';

export type Found = JobOutput<'vault', 'search'>;
type Filter = (document: IndexedDocument) => boolean;

/** All that an intent can see of the vault, narrowed to what the asker may learn. */
export class Reach {
  /** For each document that was read as an open one, what the exit gate may let through. */
  readonly cleared = new Map<number, string[]>();
  readonly #core: Sharing;
  readonly #who: Principal;
  /** An explanation is the owner's doing, and spends none of the asker's turns or quota. */
  readonly #payer: Principal;
  readonly #operation: Operation;

  constructor(
    core: Sharing,
    { who, isExplained }: Pick<Attempt, 'who' | 'isExplained'>,
    operation: Operation,
  ) {
    this.#core = core;
    this.#who = who;
    this.#payer = isExplained ? OWNER : who;
    this.#operation = operation;
  }

  get #asker(): Asker {
    return standingOf(this.#core.store, this.#who);
  }

  /** With a path, in that document alone. Nothing, where no passage is found. */
  async search(question: string, path?: string): Promise<Found | undefined> {
    const meant = path && this.#core.names.resolve(this.#asker, path)?.id;
    const found = await this.ranked(question, path === undefined ? undefined : ({ id }) => id === meant);
    return found.passages.length > 0 ? found : undefined;
  }

  /** Searches once more if a file changed under the first search. */
  async ranked(question: string, isAskedFor?: Filter, limit?: number): Promise<Found> {
    const { documents } = this.#core;
    const search = () => documents.fromIndex(() => this.#searchOnce(question, isAskedFor, limit));
    const found = await search();
    if (!found.isStale) return found;
    await documents.catchUp();
    return search();
  }

  /** The Brain names sentences and writes none, so a reply's text is the Core's own copy. */
  choose(question: string, { passages, statistics }: Found): Promise<Chosen> {
    const unversioned = passages.map(({ hash: _hash, ...passage }) => passage);
    return running(this.#core).meaning.choose(this.#payer, { question, passages: unversioned, statistics });
  }

  /** Nothing, where the node has no writing model. */
  write(question: string, extract: string): Promise<JobOutput<'brain', 'write'> | undefined> {
    return running(this.#core).modelTurns.write(this.#payer, question, extract);
  }

  /** In order of path. */
  documents(offset: number, count: number): { uses: Use[]; hasMore: boolean } {
    const { documents } = this.#core.scopes.for(this.#asker, this.#operation);
    const uses = documents
      .slice(offset, offset + count)
      .map(({ id, hash }) => ({ document: id, version: hash ?? '' }))
      .filter((use) => currentDocument(this.#core, use));
    return { uses, hasMore: offset + count < documents.length };
  }

  async file(path: string): Promise<FileDraft | undefined> {
    const { store, names, transfers } = this.#core;
    const document = names.resolve(this.#asker, path);
    if (!document || !isOnOffer(document, this.#operation)) return undefined;
    const { verdict } = decideNow(store, this.#asker, this.#operation, document);
    return verdict === 'deny' ? undefined : transfers.draftFor(this.#who, document);
  }

  /** Marks what a draft has from documents that the search read as open. */
  withCleared(draft: Draft | undefined): Draft | undefined {
    if (!draft || this.cleared.size === 0) return draft;
    return {
      ...draft,
      uses: draft.uses.map((use) => ({ ...use, cleared: this.cleared.get(use.document) })),
    } as Draft;
  }

  /** The Vault is not trusted to keep to the scope, so each passage is decided again before the Brain sees it. */
  async #searchOnce(
    question: string,
    isAskedFor: Filter | undefined,
    limit: number | undefined,
  ): Promise<Found & { isStale: boolean }> {
    const { store, scopes } = this.#core;
    const before = this.#asker;
    const visible = scopes.for(before, this.#operation);
    const scope = (isAskedFor ? scopeOf(visible.documents.filter(isAskedFor)) : visible).bitmap;
    const open = before.level === 'owner' ? scopeOf([]) : scopes.open();
    const input = { question, scope, open: open.bitmap, limit, view: viewFor(store, before) };
    const { processes, meaning } = running(this.#core);
    // A ranked list for a tool or the owner has no reranker behind it, and goes by keywords.
    const found = await (limit ? processes.vault.call('search', input) : meaning.search(this.#payer, input));
    const asker = this.#asker;
    this.cleared.clear();
    const groups = Map.groupBy(found.passages, (passage) => `${passage.document} ${passage.hash}`);
    const passages = [...groups.values()].flatMap((group) => {
      const { document: id, hash: version } = group[0]!;
      if (open.has(id)) this.cleared.set(id, [...new Set(group.flatMap(clearedIn))]);
      const document = currentDocument(this.#core, { document: id, version, cleared: this.cleared.get(id) });
      const isInScope = document && (isAskedFor?.(document) ?? true);
      return isInScope && decideNow(store, asker, this.#operation, document).verdict !== 'deny' ? group : [];
    });
    return {
      passages: found.passages.filter((passage) => passages.includes(passage)),
      statistics: found.statistics,
      isStale: passages.length < found.passages.length,
    };
  }
}
