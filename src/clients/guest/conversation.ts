import { sha256 } from '@noble/hashes/sha2.js';
import * as storage from 'idb-keyval';
import { type Invite, inviteSigner, proveInvite } from '../../identity/invite.ts';
import { asNuncioError, NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { afterReply, type KeptRequest } from '../../protocol/retrying.ts';
import { SECOND } from '../../protocol/time.ts';
import type { Body, Message, Profile, Reply, RequestIntent } from '../../protocol/wire.ts';
import { newId } from '../../system/random-id.ts';
import { type GuestKeys, newKeys } from './keys.ts';
import { Line } from './line.ts';

/** The node never calls a guest, so an open page asks again by itself. */
const DELAYS = { firstMs: 2 * SECOND, longestMs: 30 * SECOND };
const MOST_KEPT = 200;

export interface Bond {
  node: string;
  profile: Profile;
  keys: GuestKeys;
  /** The public key of the link that made it. */
  invite: string;
}

export interface Snapshot {
  bond: Bond | undefined;
  requests: KeptRequest[];
  node: 'there' | 'away' | 'removed';
}

const tabs = new BroadcastChannel('nuncio');
const idOf = ({ message }: KeptRequest): string => message.body.request;

/** What the guest has asked and been told. It lives in the browser's storage, which all its tabs share. */
export class Conversation {
  snapshot: Snapshot = { bond: undefined, requests: [], node: 'there' };
  onChange = (): void => {};
  readonly #inFlight = new Set<string>();
  #line: Line | undefined;

  async start(): Promise<void> {
    tabs.addEventListener('message', () => void this.#load());
    await this.#load();
    if (this.snapshot.bond) void this.#checkBond();
    setInterval(() => this.#attemptDue(), SECOND / 2);
    for (const event of ['visibilitychange', 'online'])
      addEventListener(event, () => this.#attemptDue(Infinity));
    this.#attemptDue(Infinity);
  }

  hasJoinedWith({ secret }: Invite): boolean {
    return this.snapshot.bond?.invite === inviteSigner(secret).publicKey;
  }

  /** The keys are stored before the link is spent, so that a lost reply or a second tab can present it again. */
  async join(link: Invite): Promise<void> {
    const invite = inviteSigner(link.secret).publicKey;
    const fresh = await newKeys();
    await storage.update<GuestKeys>(`joining ${invite}`, (kept) => kept ?? fresh);
    const keys = (await storage.get<GuestKeys>(`joining ${invite}`))!;
    const line = new Line(keys, link.id);
    const profile = await line.join(link.transportKey, proveInvite(link, keys.id));
    // Another link may be another person's, who must not read what this browser was told before.
    await storage.setMany([
      ['bond', { node: link.id, profile, keys, invite } satisfies Bond],
      ['requests', []],
    ]);
    void navigator.storage?.persist?.().catch(() => {});
    await this.#changed(line);
  }

  async ask<Of extends RequestIntent>(intent: Of, asked: Omit<Body<Of>, 'request'>): Promise<void> {
    const message = { intent, body: { request: newId(16), ...asked } } as Message<RequestIntent>;
    const request: KeptRequest = {
      message,
      state: 'queued',
      reply: null,
      created: Date.now(),
      attempts: 0,
      nextAttempt: Date.now() + DELAYS.firstMs,
    };
    await this.#update((requests) => [
      ...requests.filter(({ state }, at) => state !== 'done' || at > requests.length - MOST_KEPT),
      request,
    ]);
    await this.#attempt(request);
  }

  /** Fetches a file that the owner has approved, and checks it against what was approved. */
  async fetchFile(
    request: KeptRequest,
    file: { size: number; sha256: string },
    onProgress: (share: number) => void,
  ): Promise<Blob> {
    const [parts, digest] = [[] as Blob[], sha256.create()];
    for (let index = 0; index * LIMITS.chunkBytes < file.size; index++) {
      const reply = await this.#line!.send({ intent: 'file.chunk', body: { request: idOf(request), index } });
      if (!reply.attachment) throw new NuncioError(reply.outcome === 'error' ? reply.code : 'malformed');
      const bytes = Buffer.from(reply.attachment);
      digest.update(bytes);
      parts.push(new Blob([bytes]));
      onProgress(Math.min(1, ((index + 1) * LIMITS.chunkBytes) / file.size));
    }
    if (Buffer.from(digest.digest()).toString('hex') !== file.sha256) throw new NuncioError('target-changed');
    // Never a type that the browser would open, with this origin's rights.
    return new Blob(parts, { type: 'application/octet-stream' });
  }

  #attemptDue(now = Date.now()): void {
    if (document.hidden || this.snapshot.node === 'removed') return;
    for (const request of this.snapshot.requests)
      if (request.nextAttempt && request.nextAttempt <= now) void this.#attempt(request);
  }

  async #attempt(request: KeptRequest): Promise<void> {
    const id = idOf(request);
    if (this.#inFlight.has(id)) return;
    this.#inFlight.add(id);
    try {
      const reply = await this.#line!.send(request.message).catch((error: unknown): Reply => {
        const { code, message } = asNuncioError(error);
        return { outcome: 'error', code, message };
      });
      const code = reply.outcome === 'error' ? reply.code : reply.outcome;
      // Only a greeting tells one refusal from the end of the bond.
      if (code === 'denied') await this.#checkBond();
      else this.#show({ node: code === 'unreachable' ? 'away' : 'there' });
      await this.#keepProfile();
      await this.#update((all) =>
        all.map((each) =>
          idOf(each) === id && each.state !== 'done' ? afterReply(each, reply, DELAYS) : each,
        ),
      );
    } finally {
      this.#inFlight.delete(id);
    }
  }

  async #checkBond(): Promise<void> {
    const line = this.#line!;
    const node = await line.greet().then(
      () => 'there' as const,
      (error: unknown) => (asNuncioError(error).code === 'denied' ? 'removed' : 'away'),
    );
    // A new link may have been opened meanwhile.
    if (line !== this.#line) return;
    this.#show({ node });
    await this.#keepProfile();
  }

  /** Once a rotation is stored, the key before it is no longer believed. */
  async #keepProfile(): Promise<void> {
    const [{ bond }, profile] = [this.snapshot, this.#line!.profile!];
    if (profile.keys.length === bond!.profile.keys.length && profile.name === bond!.profile.name) return;
    await storage.update<Bond>('bond', (kept) =>
      kept!.invite === bond!.invite ? { ...kept!, profile } : kept!,
    );
    await this.#changed();
  }

  async #update(change: (requests: KeptRequest[]) => KeptRequest[]): Promise<void> {
    await storage.update<KeptRequest[]>('requests', (requests = []) => change(requests));
    await this.#changed();
  }

  async #changed(line?: Line): Promise<void> {
    tabs.postMessage(null);
    await this.#load(line);
  }

  async #load(joined?: Line): Promise<void> {
    const [bond, requests = []] = (await storage.getMany(['bond', 'requests'])) as [Bond?, KeptRequest[]?];
    const isNew = bond && bond.invite !== this.snapshot.bond?.invite;
    if (isNew) this.#line = joined ?? new Line(bond.keys, bond.node, bond.profile);
    this.#show({ bond, requests, ...(isNew && { node: 'there' }) });
  }

  #show(changes: Partial<Snapshot>): void {
    this.snapshot = { ...this.snapshot, ...changes };
    this.onChange();
  }
}
