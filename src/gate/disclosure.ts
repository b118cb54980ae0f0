import { hash } from 'node:crypto';
import type { Draft } from '../policy/draft.ts';
import { NuncioError } from '../protocol/errors.ts';
import type { RequestIntent } from '../protocol/wire.ts';
import type { Card } from '../store/cards.ts';
import type { Document } from '../store/documents.ts';
import type { CardDraft } from './cards.ts';
import { type ExitNeeds, passExitGate, review } from './exit-gate.ts';
import type { Attempt, Ruling, Step, Steps } from './operation.ts';
import type { Parts } from './parts.ts';
import { isLocal } from './principal.ts';
import {
  ownersAnswer,
  recordTaskOutcome,
  requestCard,
  requireUnchangedTask,
  type Wording,
} from './request-card.ts';
import { type Answer, askedWithoutSecrets, type Received, type Served, serving } from './served.ts';
import { decideNow, isOnOffer, standingOf } from './standing.ts';
import { decideOnEntry, decideWhole, leastDraft, MISSING, type Subject } from './subject.ts';

export type DisclosureNeeds = ExitNeeds & Pick<Parts, 'approvals'>;

/** What an intent does for one request: it finds and drafts. It has no way to decide, to audit or to reply. */
export interface Drafting<Found = unknown> extends Wording {
  retrieve(): Found | undefined | Promise<Found | undefined>;
  answer(found: Found): Draft | undefined | Promise<Draft | undefined>;
  /** It reads a whole file or runs something, so an explanation only supposes its reply. */
  isCostly?: true;
  /** Where nothing may be done without the owner's word, this card takes the place of one that shows the reply. */
  cardBeforehand?(rules: string[]): CardDraft;
}

/** The steps of a request whose reply is drawn from the vault. */
export function disclosure<Found>(
  core: DisclosureNeeds,
  attempt: Attempt,
  received: Received<RequestIntent>,
  real: Drafting<Found>,
): Steps<Served> {
  const { store, approvals, documents, names } = core;
  const { who } = attempt;
  const { message, drawsOn } = received;
  const { intent: operation, body } = message;
  const subject: Subject = { operation, tool: 'tool' in body ? body.tool : undefined };
  const isSupposed = attempt.isExplained && (real.isCostly || drawsOn !== undefined);
  const drafting: Drafting = isSupposed
    ? { wish: real.wish, retrieve: suppose, answer: (found) => found as Draft }
    : real;
  // As a card keeps it, since an agent's request is sent again from its card.
  const id = body.request;
  const digest = hash('sha256', JSON.stringify([operation, askedWithoutSecrets(body)]), 'base64url');
  const row = {
    asker: who.id,
    id,
    digest,
    draft: null as Draft | null,
    card: null as string | null,
    created: Date.now(),
  };
  const answer: Answer = {};
  const ends = serving(store, attempt, received, answer);
  let found: unknown;
  let draft: Draft | undefined;
  /** The card whose tool this attempt runs, until its outcome is stored. */
  let started: Card | undefined;

  function suppose(): Draft | undefined {
    const tool = subject.tool === undefined ? undefined : store.tools.enabled(subject.tool);
    if (tool)
      return { type: 'task', uses: [], tool: tool.name, toolHash: tool.hash, fingerprint: '', output: null };
    const document = subject.named ?? (drawsOn ? store.documents.at(drawsOn) : null);
    if (document === null) return { type: 'listing', uses: [] };
    const isThere = document && isOnOffer(document, operation);
    const decision = isThere ? decideNow(store, standingOf(store, who), operation, document) : MISSING;
    if (decision.verdict !== 'deny') return leastDraft(operation, document!);
    attempt.decision = decision;
    return undefined;
  }

  /** A named file that has just changed is waited for, unless it is denied anyway. */
  async function lookUp(path: string): Promise<void> {
    if (decideWhole(store, who, subject).verdict === 'deny') return;
    const isSettled = (document: Document): boolean =>
      document.state !== 'waiting' && documents.isUnchangedOnDisk(document);
    await documents.settle();
    const asker = standingOf(store, who);
    let named = drawsOn ? store.documents.at(drawsOn) : names.resolve(asker, path);
    if (
      named &&
      named.state !== 'gone' &&
      decideNow(store, asker, operation, named).verdict !== 'deny' &&
      !isSettled(named)
    ) {
      await documents.catchUp();
      named = store.documents.at(named.path);
    }
    subject.named = named && isSettled(named) ? named : null;
  }

  function decide(): Ruling {
    const ruling = decideOnEntry(store, who, subject);
    const earlier = store.requests.get(who.id, id);
    if (!earlier || decideWhole(store, who, subject).verdict === 'deny') return ruling;
    if (earlier.digest !== digest)
      throw new NuncioError('malformed', 'That request id was used for another request.');
    Object.assign(row, earlier);
    attempt.card = earlier.card ? approvals.get(earlier.card) : undefined;
    if (!attempt.card) return ruling;
    return {
      verdict: 'approval-required',
      rules: [`card:${attempt.card.id}`],
      whilePaused: ruling.whilePaused,
    };
  }

  async function retrieve(): Promise<boolean> {
    await documents.settle();
    if (started) requireUnchangedTask(store, started);
    if (row.draft && review(core, who, operation, row.draft)) draft = row.draft;
    else found = await drafting.retrieve();
    return Boolean(draft ?? found);
  }

  async function makeDraft(): Promise<boolean> {
    draft ??= await drafting.answer(found);
    if (started && draft) {
      recordTaskOutcome(approvals, started, draft);
      started = undefined;
    }
    return draft !== undefined;
  }

  /** Something changed while the request was in flight: the bond, a rule, a label or the file. */
  function withdrawn(): Step {
    const decision = decideWhole(store, who, subject);
    if (decision.verdict !== 'deny') return { type: 'NOTHING' };
    attempt.decision = decision;
    return { type: 'REFUSED' };
  }

  function disclose(): Step {
    const { card } = attempt;
    const reviewed = passExitGate(core, who, operation, draft!, card);
    if (!reviewed) return withdrawn();
    attempt.decision = reviewed.decision;
    if (reviewed.decision.verdict !== 'allow') return { type: 'HELD' };
    answer.reply = { outcome: 'answered', content: reviewed.content };
    answer.documents = reviewed.documents;
    const write = (): void => {
      store.ledger.charge(who.id, reviewed.charges);
      // Sending again what was released is harmless, so only the first delivery moves the card.
      if (card && approvals.get(card.id)?.state !== 'done') approvals.spend(card.id);
      if (!card && !isLocal(who)) store.requests.save({ ...row, draft: draft! });
    };
    return { type: 'SENT', write };
  }

  function collect(card: Card): Step {
    // Read again, as another attempt may have started it since this one was decided.
    const owners = ownersAnswer(core, (attempt.card = approvals.get(card.id)!));
    if (owners.type === 'REFUSED') attempt.decision = { ...attempt.decision, verdict: 'deny' };
    if (owners.type === 'MAY_START')
      return {
        type: 'APPROVED',
        holdsReply: false,
        write: () => (started = approvals.send(card.id, { type: 'START' })),
      };
    if (owners.type !== 'APPROVED') return owners;
    draft = owners.draft;
    return { type: 'APPROVED', holdsReply: true };
  }

  const waitingOn = (raise: CardDraft): Step => ({
    type: 'WAITING',
    raise,
    write: () => store.requests.save({ ...row, card: attempt.card!.id }),
  });

  function askBeforehand(): Step {
    const ruling = decideOnEntry(store, who, subject);
    if (ruling.verdict === 'deny') return withdrawn();
    attempt.decision = ruling;
    return waitingOn(drafting.cardBeforehand!(ruling.rules));
  }

  function askWithReply(): Step {
    const reviewed = draft && review(core, who, operation, draft);
    // "Not found" tells nothing of a raw file's text, so it needs no card.
    if (!reviewed && (draft || operation === 'file.read' || withdrawn().type === 'REFUSED'))
      return withdrawn();
    if (reviewed && reviewed.decision.verdict !== 'allow') attempt.decision = reviewed.decision;
    answer.held = reviewed?.content;
    return waitingOn(requestCard(core, who, message, drafting, draft, attempt.decision.rules, reviewed));
  }

  return {
    ...ends,
    ...('path' in body && { look: () => lookUp(body.path) }),
    decide,
    reply: { retrieve, draft: makeDraft, disclose },
    async askOwner() {
      const { card } = attempt;
      if (card) return () => collect(card);
      if (drafting.cardBeforehand) return askBeforehand;
      // Reading has no outside effect, so the reply is drafted first and the owner sees exactly what would leave.
      if (!draft && (await retrieve())) await makeDraft();
      return askWithReply;
    },
    close() {
      if (started) recordTaskOutcome(approvals, started, attempt.error ?? new NuncioError('internal'));
      ends.close();
    },
  };
}
