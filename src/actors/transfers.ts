import type { FileDraft } from '../policy/draft.ts';
import { asNuncioError, NuncioError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import type { Message, Reply } from '../protocol/wire.ts';
import type { Card } from '../store/cards.ts';
import type { Document } from '../store/documents.ts';
import { sizeInStamp } from '../system/file-stamp.ts';
import { running, type Core } from './core.ts';
import { passExitGate, refuseWhilePaused } from './exit-gate.ts';
import { ownersAnswer } from './owners-answer.ts';
import type { HeldReply } from './request-card.ts';
import type { Sender } from './served-record.ts';
import { decideNow, standingOf } from './standing.ts';

const REFUSALS = { WAITING: 'denied', REFUSED: 'denied', EXPIRED: 'expired', NOTHING: 'not-found' } as const;

/** The raw files that this node is asked for: their hashing before the card, and their chunks after it. */
export class Transfers {
  readonly #core: Core;
  readonly #hashing = new Map<string, Promise<FileDraft | undefined>>();
  readonly #chunksInFlight = new Map<string, number>();

  constructor(core: Core) {
    this.#core = core;
  }

  /** Hashing is dear, so it is done only where a new card can come of it, and once for all who wait. */
  async draftFor(asker: string, document: Document): Promise<FileDraft | undefined> {
    const { id, stamp } = document;
    if (sizeInStamp(stamp) > LIMITS.fileBytes) throw new NuncioError('file-too-large');
    const cards = this.#core.store.cards.openFor(asker);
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

  /** Only a chunk that leaves is free of the asker's rate. */
  async serveChunk(sender: Sender, message: Message<'file.chunk'>, admit: () => void): Promise<Reply> {
    const count = (change: number): number => {
      const inFlight = (this.#chunksInFlight.get(sender.asker) ?? 0) + change;
      if (inFlight > 0) this.#chunksInFlight.set(sender.asker, inFlight);
      else this.#chunksInFlight.delete(sender.asker);
      return inFlight;
    };
    try {
      if (count(1) > LIMITS.chunksInFlightPerPeer) throw new NuncioError('busy');
      return await this.#sendChunk(sender, message);
    } catch (error) {
      admit();
      throw error;
    } finally {
      count(-1);
    }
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

  async #sendChunk(sender: Sender, message: Message<'file.chunk'>): Promise<Reply> {
    const { store } = this.#core;
    const { request, index } = message.body;
    const { uses, chunkHashes } = this.#released(sender.asker, request).draft;
    if (index >= chunkHashes.length) throw new NuncioError('malformed', 'The file has no such chunk.');
    const { data } = await running(this.#core).processes.vault.call('chunk', {
      path: store.documents.get(uses[0].document)!.diskPath,
      stamp: uses[0].version,
      index,
    });
    return store.database.together(() => {
      const { card, draft } = this.#released(sender.asker, request);
      const passage = passExitGate(this.#core, {
        sender,
        message,
        operation: 'file.read',
        draft,
        release: { card: card.id, fingerprint: card.fingerprint },
        chunk: { index, bytes: Buffer.from(data, 'base64') },
      });
      if (passage.is !== 'sent') throw new NuncioError('target-changed');
      return passage.reply;
    });
  }

  /** The file that the owner released under this request, if the asker may still have it. */
  #released(asker: string, request: string): { card: Card; draft: FileDraft } {
    const { store, approvals } = this.#core;
    if (decideNow(store, standingOf(store, asker), 'file.read').verdict === 'deny')
      throw new NuncioError('denied');
    refuseWhilePaused(this.#core, asker);
    const id = store.requests.get(asker, request)?.card;
    const card = id ? approvals.get(id) : undefined;
    if (!card) throw new NuncioError('not-found');
    const answer = ownersAnswer(this.#core, card);
    if (answer.type !== 'APPROVED') throw new NuncioError(REFUSALS[answer.type]);
    // The card is `done` once `file.read` has delivered the file's size and hash.
    if (answer.draft.type !== 'file' || card.state !== 'done') throw new NuncioError('denied');
    return { card, draft: answer.draft };
  }
}
