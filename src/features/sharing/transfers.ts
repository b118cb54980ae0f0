import { hash as digest } from 'node:crypto';
import type { DisclosureNeeds } from '../../gate/disclosure.ts';
import { passExitGate } from '../../gate/exit-gate.ts';
import { running } from '../../gate/parts.ts';
import type { Principal } from '../../gate/principal.ts';
import { type HeldReply, ownersAnswer } from '../../gate/request-card.ts';
import { type Answer, type Serving, serving } from '../../gate/served.ts';
import { decideOnEntry, decideWhole } from '../../gate/subject.ts';
import type { FileDraft } from '../../policy/draft.ts';
import { asNuncioError, NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Processes } from '../../sandbox/processes.ts';
import type { Card } from '../../store/cards.ts';
import type { Document } from '../../store/documents.ts';
import { sizeInStamp } from '../../system/file-stamp.ts';
import { sweepAfter } from '../../system/release-memory.ts';

type Needs = DisclosureNeeds & { running: { processes: Processes } | undefined };

const REFUSALS = {
  WAITING: 'denied',
  MAY_START: 'denied',
  REFUSED: 'denied',
  EXPIRED: 'expired',
  NOTHING: 'not-found',
} as const;

/** Hashes the raw files that this node is asked for, before their cards. */
export class Transfers {
  readonly #core: Needs;
  readonly #hashing = new Map<string, Promise<FileDraft | undefined>>();

  constructor(core: Needs) {
    this.#core = core;
  }

  /** Hashing is dear, so it is done only where a new card can come of it, and once for all who wait. */
  async draftFor(who: Principal, document: Document): Promise<FileDraft | undefined> {
    const { id, stamp } = document;
    if (sizeInStamp(stamp) > LIMITS.fileBytes) throw new NuncioError('file-too-large');
    const cards = this.#core.store.cards.openFor(who.id);
    for (const card of cards) {
      const draft = card.kind === 'request' ? (card.held as HeldReply).draft : null;
      if (draft?.type === 'file' && draft.uses[0].document === id && draft.uses[0].version === stamp)
        return draft;
    }
    if (cards.filter((card) => card.state === 'pending').length >= LIMITS.cardsPerAsker)
      throw new NuncioError('too-many-cards');
    const key = `${id} ${stamp}`;
    const hashing =
      this.#hashing.get(key) ?? this.#examine(document).finally(() => this.#hashing.delete(key));
    this.#hashing.set(key, hashing);
    return hashing;
  }

  async #examine({ id, diskPath, stamp, state, hash }: Document): Promise<FileDraft | undefined> {
    try {
      const file = await running(this.#core).processes.vault.call('examine', { path: diskPath, stamp });
      const isPlausible =
        file.size === sizeInStamp(stamp) &&
        file.chunkHashes.length === Math.ceil(file.size / LIMITS.chunkBytes) &&
        (state !== 'indexed' || file.sha256 === hash);
      if (!isPlausible) throw new NuncioError('internal');
      return { type: 'file', uses: [{ document: id, version: stamp, isRaw: true }], ...file };
    } catch (error) {
      if (asNuncioError(error).code === 'not-found') return undefined;
      throw error;
    }
  }
}

/** The file that the owner released under this request, if the asker may still have it. */
function released(core: Needs, who: Principal, request: string): { card: Card; draft: FileDraft } {
  if (decideWhole(core.store, who, { operation: 'file.read' }).verdict === 'deny')
    throw new NuncioError('denied');
  const id = core.store.requests.get(who.id, request)?.card;
  const card = id ? core.approvals.get(id) : undefined;
  if (!card) throw new NuncioError('not-found');
  const answer = ownersAnswer(core, card);
  if (answer.type !== 'APPROVED') throw new NuncioError(REFUSALS[answer.type]);
  // The card is `done` once `file.read` has delivered the file's size and hash.
  if (answer.draft.type !== 'file' || card.state !== 'done') throw new NuncioError('denied');
  return { card, draft: answer.draft };
}

/** A piece of a released file. The Vault's bytes leave only if they are the ones that the owner approved. */
export const chunk =
  (core: Needs): Serving<'file.chunk'> =>
  (attempt, received) => {
    const { store } = core;
    const { who } = attempt;
    const { request, index } = received.message.body;
    const answer: Answer = {};
    let bytes: Buffer;
    return {
      ...serving(store, attempt, received, answer),
      decide() {
        const { whilePaused } = decideOnEntry(store, who, { operation: 'file.read' });
        return { verdict: 'allow', rules: [`card:${released(core, who, request).card.id}`], whilePaused };
      },
      reply: {
        async retrieve() {
          const { uses, chunkHashes } = released(core, who, request).draft;
          if (index >= chunkHashes.length) throw new NuncioError('malformed', 'The file has no such chunk.');
          const piece = {
            path: store.documents.get(uses[0].document)!.diskPath,
            stamp: uses[0].version,
            index,
          };
          bytes = (await running(core).processes.vault.call('chunk', piece)).attachment;
          sweepAfter(bytes.length);
          return true;
        },
        draft: async () => true,
        disclose() {
          const { card, draft } = released(core, who, request);
          const reviewed = passExitGate(core, who, 'file.read', draft, card);
          const sha256 = digest('sha256', bytes);
          if (!reviewed || draft.chunkHashes[index] !== sha256) throw new NuncioError('target-changed');
          answer.documents = reviewed.documents;
          answer.reply = {
            outcome: 'answered',
            content: { type: 'chunk', index, size: bytes.length, sha256 },
            attachment: bytes,
          };
          return { type: 'SENT' };
        },
      },
    };
  };
