import { hash } from 'node:crypto';
import type { Handlers } from '../../gate/call.ts';
import type { Parts } from '../../gate/parts.ts';
import { principalOf } from '../../gate/principal.ts';
import { allowanceOf, standingOf } from '../../gate/standing.ts';
import type { AuditRecord } from '../../protocol/audit.ts';
import type { TOLD_METHODS, ToldDocument, ToldMessage, Way } from '../../protocol/catalog/told.ts';
import type { Content, Reply } from '../../protocol/wire.ts';
import { visitRecordsOf } from '../../store/audit-chain.ts';
import type { Document } from '../../store/documents.ts';
import type { Store } from '../../store/store.ts';
import { inSlices } from '../../system/slices.ts';

type Said = Pick<ToldMessage, 'way' | 'text' | 'size'>;
type Body = Partial<Record<'request' | 'question' | 'path' | 'tool' | 'note', string>> & {
  input?: unknown;
  changes?: unknown[];
};

const json = (value: unknown): string => JSON.stringify(value ?? null, null, 2);

/** Every type of content has its case, so a new one cannot be left out. A chunk is counted with its file. */
function saidIn(content: Content): Said | null {
  switch (content.type) {
    case 'summary':
      return { way: 'answer', text: content.answer };
    case 'snippet':
      return { way: 'passage', text: content.answer };
    case 'typed':
      return { way: 'typed', text: content.answer };
    case 'listing':
      return { way: 'listing', text: content.documents.map(({ path }) => path).join('\n') };
    case 'task':
      return { way: 'tool', text: json(content.output) };
    case 'file':
      return { way: 'file', text: '', size: content.size };
    case 'chunk':
      return null;
  }
}

/** What this node asks of a peer tells it something too. */
function saidByAsking({ question, path, tool, input, note, changes }: Body): Said | null {
  if (question) return { way: 'question', text: question };
  if (path) return { way: 'file-request', text: path };
  if (tool) return { way: 'tool-input', text: `${tool}: ${json(input)}` };
  if (note) return { way: 'knock', text: note };
  return changes?.length ? { way: 'sync', text: json(changes) } : null;
}

function saidBy({ kind, intent, left }: AuditRecord): Said | null {
  // A tool that fails sends no result, but its failing can say something of what it read.
  if (intent === 'task.charge') return { way: 'given-to-tool', text: '' };
  if (!left) return null;
  if (kind === 'sent') return saidByAsking(left);
  const reply = left as Reply;
  if (reply.outcome === 'denied' && reply.note) return { way: 'denial', text: reply.note };
  return reply.outcome === 'answered' ? saidIn(reply.content) : null;
}

/** The documents that one peer has had something of, each under the name that it has now. */
class Tally {
  readonly #store: Store;
  readonly #peer: string;
  readonly #byId: Map<number, Document>;
  readonly #byPath: Map<string, Document>;
  readonly rows = new Map<string, ToldDocument>();

  constructor(store: Store, peer: string) {
    const documents = store.documents.all();
    this.#store = store;
    this.#peer = peer;
    this.#byId = new Map(documents.map((each) => [each.id, each]));
    this.#byPath = new Map(documents.map((each) => [each.path, each]));
  }

  /** The budget's accounts outlast an archive that was moved away. */
  async addAccounts(): Promise<void> {
    await inSlices(this.#store.ledger.accounts(this.#peer), ({ document }) =>
      this.#rowOf(this.#byId.get(document)!.path),
    );
  }

  /** Returns the present paths of the record's documents. One from before they were numbered has only their paths. */
  add({ resources, documents }: AuditRecord, way: Way): string[] {
    return resources.map((then, index) => {
      const row = this.#rowOf(this.#byId.get(documents?.[index] ?? 0)?.path ?? then);
      if (!row.ways.includes(way)) row.ways.push(way);
      if (then !== row.path && !row.formerly.includes(then)) row.formerly.push(then);
      return row.path;
    });
  }

  #rowOf(path: string): ToldDocument {
    if (this.rows.has(path)) return this.rows.get(path)!;
    const [store, peer, document] = [this.#store, this.#peer, this.#byPath.get(path)];
    const row: ToldDocument = {
      path,
      formerly: [],
      isGone: !document || document.state === 'gone',
      ways: [],
      told: document ? store.ledger.told(peer, document.id, document.hash ?? '') : 0,
      characters: document?.characters ?? 0,
      allowance: document ? allowanceOf(store, standingOf(store, principalOf(peer)), document) : null,
    };
    this.rows.set(path, row);
    return row;
  }
}

export const toldHandlers: Handlers<Parts, typeof TOLD_METHODS> = {
  async told({ store, home }, { peer: name, document, before = Infinity, last }) {
    const peer = store.peers.resolve(name);
    const tally = new Tally(store, peer.id);
    const messages: (ToldMessage & { request: string | undefined })[] = [];
    /** In many small sets, since one large set stops everything while it grows. */
    const seen: Record<string, Set<string>> = {};
    /** For each request for a file, the size of each chunk that left. */
    const chunks = new Map<string | undefined, number[]>();
    let hasOlder = false;

    await tally.addAccounts();
    const unreadArchives = await visitRecordsOf(store.audit, home.archive, peer.id, (record) => {
      const { sequence, time, resources: paths, left } = record;
      const { request, question, tool } = (record.asked ?? {}) as Body;
      if (record.kind === 'served' && record.responseType === 'chunk') {
        const { index, size } = (left as { content: { index: number; size: number } }).content;
        chunks.set(request, Object.assign(chunks.get(request) ?? [], { [index]: size }));
        tally.add(record, 'file');
      }
      const said = saidBy(record);
      if (!said) return;
      const present = tally.add(record, said.way);
      if (sequence >= before || (document && !present.includes(document))) return;
      // A request is tried until it has an outcome, and each try is a record.
      const key = hash('sha256', JSON.stringify([request, left ?? sequence]), 'base64');
      const alike = (seen[key[0]!] ??= new Set());
      if (alike.has(key)) return;
      alike.add(key);
      messages.push({ sequence, time, asked: question ?? tool ?? null, paths, ...said, request });
      if (messages.length > last) hasOlder = Boolean(messages.shift());
    });

    const fetchedUnder = (request: string | undefined): number =>
      (chunks.get(request) ?? []).reduce((sum, size) => sum + size, 0);
    return {
      peer: peer.name,
      documents: [...tally.rows.values()].toSorted((one, other) => (one.path < other.path ? -1 : 1)),
      messages: messages
        .map(({ request, ...each }) =>
          each.way === 'file' ? { ...each, fetched: fetchedUnder(request) } : each,
        )
        .toReversed(),
      hasOlder,
      unreadArchives,
    };
  },
};
