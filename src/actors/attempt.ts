import { hash } from 'node:crypto';
import type { RequestEvent } from '../machines/request.ts';
import type { Decision } from '../policy/bond-engine.ts';
import type { Draft } from '../policy/draft.ts';
import { asNuncioError, NuncioError } from '../protocol/errors.ts';
import type { Body, Content, Message, Reply, RequestIntent } from '../protocol/wire.ts';
import type { Card } from '../store/cards.ts';
import type { ServedRequest } from '../store/requests.ts';
import type { CardDraft } from './approvals.ts';
import type { Core } from './core.ts';
import { passExitGate, refuseWhilePaused, review } from './exit-gate.ts';
import type { Handler } from './handlers/handler.ts';
import { HANDLERS } from './handlers/handlers.ts';
import { decideNamed } from './named-document.ts';
import { ownersAnswer, startOrAnswerTask } from './owners-answer.ts';
import { reachFor, type RequestReach } from './reach.ts';
import { reasonsFor, requestCard, type HeldReply } from './request-card.ts';
import { recordServed, withoutSecrets, type Sender } from './served-record.ts';
import { decideNow, decideTask, isLocal, standingOf } from './standing.ts';
import { isTaskCard, recordTaskOutcome, requireUnchangedTask, taskCard } from './task-card.ts';

export interface Outcome {
  reply: Reply;
  decision: Decision;
  states: string[];
  card?: string | undefined;
  /** In a preview, the reply that would wait on a card. */
  held?: Content | undefined;
}

export function errorReply(error: NuncioError): Reply {
  return { outcome: 'error', code: error.code, message: error.message.slice(0, 400) };
}

/** The effects of one run of the request machine. Each returns the event that the machine gets next. */
export class Attempt {
  readonly #core: Core;
  readonly #sender: Sender;
  readonly #message: Message<RequestIntent>;
  /** A preview goes the same way, but raises no card, charges nothing and records nothing. */
  readonly #isPreview: boolean;
  readonly #handler: Handler<RequestIntent>;
  readonly #reach: RequestReach;
  readonly #row: ServedRequest;
  readonly #states: string[] = [];
  #decision: Decision = { verdict: 'deny', rules: ['limit:error'] };
  #found: unknown;
  #draft: Draft | undefined;
  #card: Card | undefined;
  /** The card whose tool this attempt runs, until its outcome is stored. */
  #started: Card | undefined;
  #held: Content | undefined;
  #sent: Reply | undefined;
  #error: NuncioError | undefined;

  constructor(core: Core, sender: Sender, message: Message<RequestIntent>, isPreview: boolean) {
    this.#core = core;
    this.#sender = sender;
    this.#message = message;
    this.#isPreview = isPreview;
    this.#handler = HANDLERS[message.intent] as Handler<RequestIntent>;
    this.#reach = reachFor(core, sender.asker, message.intent, isPreview);
    // As a card keeps it, since an agent's request is sent again from its card.
    const { request: _request, ...asked } = message.body;
    const digest = hash('sha256', JSON.stringify([message.intent, withoutSecrets(asked)]), 'base64url');
    this.#row = {
      asker: sender.asker,
      id: message.body.request,
      digest,
      draft: null,
      card: null,
      created: Date.now(),
    };
  }

  /** Any error denies. */
  async perform(state: string): Promise<RequestEvent> {
    if (state === 'retrieving' && this.#states.at(-1) === 'deciding') this.#states.push('allow');
    this.#states.push(state);
    try {
      if (state === 'deciding') return await this.#decide();
      if (state === 'retrieving') return await this.#retrieve();
      if (state === 'answering') return await this.#answer();
      if (state === 'disclosing') return await this.#disclose();
      return await this.#askOwner();
    } catch (error) {
      this.#error = asNuncioError(error);
      this.#decision = { verdict: 'deny', rules: [`limit:${this.#error.code}`] };
      if (this.#error.code === 'internal') this.#core.log.error({ err: error }, 'a request failed');
      return { type: 'FAILED' };
    }
  }

  /** The reply for a final state. It is on disk by the time that this resolves. */
  async finish(state: string): Promise<Outcome> {
    if (this.#started)
      recordTaskOutcome(this.#core, this.#started, this.#error ?? new NuncioError('internal'));
    const states = [...this.#states, state];
    const reply = this.#sent ?? this.#replyWithoutContent(state);
    const served = { message: this.#message, decision: this.#decision, reply, states };
    if (!this.#sent && !this.#isPreview)
      await this.#core.store.database.together(() => recordServed(this.#core, this.#sender, served));
    return { ...served, card: this.#card?.id, held: this.#held };
  }

  #replyWithoutContent(state: string): Reply {
    if (state === 'not-found' || state === 'expired') return { outcome: state };
    if (state === 'pending') return { outcome: 'pending', until: this.#card?.deadline ?? 0 };
    if (state === 'failed') return errorReply(this.#error!);
    return {
      outcome: 'denied',
      ...(this.#card?.state === 'denied' && this.#card.note && { note: this.#card.note }),
    };
  }

  #decideWhole(): Decision {
    const { store } = this.#core;
    const { intent, body } = this.#message;
    const asker = standingOf(store, this.#sender.asker);
    return intent === 'task.submit' ? decideTask(store, asker, body.tool) : decideNow(store, asker, intent);
  }

  async #decide(): Promise<RequestEvent> {
    const { store, approvals } = this.#core;
    this.#decision = this.#decideWhole();
    if (this.#decision.verdict === 'deny') return { type: 'DECIDED', verdict: 'deny', isHidden: false };
    if (!this.#isPreview) refuseWhilePaused(this.#core, this.#sender.asker);
    const earlier = store.requests.get(this.#row.asker, this.#row.id);
    if (earlier && earlier.digest !== this.#row.digest)
      throw new NuncioError('malformed', 'That request id was used for another request.');
    Object.assign(this.#row, earlier);
    this.#card = earlier?.card ? approvals.get(earlier.card) : undefined;
    if (this.#card) this.#decision = { verdict: 'approval-required', rules: [`card:${this.#card.id}`] };
    const { intent, body } = this.#message;
    if (!this.#card && intent === 'task.submit' && !store.tools.enabled(body.tool)) {
      this.#decision = { verdict: 'deny', rules: ['limit:hidden-or-missing'] };
      return { type: 'DECIDED', verdict: 'deny', isHidden: true };
    }
    if (!this.#card && 'path' in body) {
      const named = await decideNamed(this.#core, this.#sender.asker, intent, body.path);
      this.#decision = named ?? { verdict: 'deny', rules: ['limit:hidden-or-missing'] };
      return { type: 'DECIDED', verdict: this.#decision.verdict, isHidden: !named };
    }
    return { type: 'DECIDED', verdict: this.#decision.verdict, isHidden: false };
  }

  async #retrieve(): Promise<RequestEvent> {
    await this.#core.library.settle();
    if (this.#started) requireUnchangedTask(this.#core, this.#started);
    const stored = this.#row.draft;
    if (stored && review(this.#core, this.#sender.asker, this.#message.intent, stored)) this.#draft = stored;
    else this.#found = await this.#handler.retrieve(this.#message.body, this.#reach);
    return { type: this.#draft || this.#found ? 'FOUND' : 'NOTHING' };
  }

  async #answer(): Promise<RequestEvent> {
    if (!this.#draft) {
      const draft = await this.#handler.answer(this.#message.body, this.#found, this.#reach);
      this.#draft = draft && this.#reach.withCleared(draft);
    }
    if (this.#started && this.#draft) {
      recordTaskOutcome(this.#core, this.#started, this.#draft);
      this.#started = undefined;
    }
    return { type: this.#draft ? 'DRAFTED' : 'NOTHING' };
  }

  async #disclose(): Promise<RequestEvent> {
    const { store, approvals } = this.#core;
    if (this.#isPreview) return this.#previewDisclosure();
    const [draft, card] = [this.#draft!, this.#card];
    const passage = await store.database.together(() => {
      const release = card && { card: card.id, fingerprint: card.fingerprint };
      // Sending again what was released is harmless, so only the first delivery moves the card.
      const isFirstDelivery = card && approvals.get(card.id)?.state !== 'done';
      const states = [...this.#states, 'answered'];
      const result = passExitGate(this.#core, {
        sender: this.#sender,
        message: this.#message,
        operation: this.#message.intent,
        draft,
        release,
        states,
      });
      if (result.is !== 'sent') return result;
      if (isFirstDelivery) for (const type of ['START', 'FINISH'] as const) approvals.send(card.id, { type });
      if (!card && !isLocal(this.#sender.asker)) store.requests.save({ ...this.#row, draft });
      return result;
    });
    if (passage.is !== 'sent') return passage.is === 'held' ? { type: 'HELD' } : this.#withdrawn();
    this.#sent = passage.reply;
    this.#decision = passage.decision;
    return { type: 'SENT' };
  }

  #previewDisclosure(): RequestEvent {
    const reviewed = review(this.#core, this.#sender.asker, this.#message.intent, this.#draft!);
    if (!reviewed) return this.#withdrawn();
    this.#decision = reviewed.decision;
    if (reviewed.decision.verdict !== 'allow') return { type: 'HELD' };
    this.#sent = { outcome: 'answered', content: reviewed.content };
    return { type: 'SENT' };
  }

  /** Something changed while the request was in flight: the bond, a rule, a label or the file. */
  #withdrawn(): RequestEvent {
    const decision = this.#decideWhole();
    if (decision.verdict !== 'deny') return { type: 'NOTHING' };
    this.#decision = decision;
    return { type: 'REFUSED' };
  }

  /** Reading has no outside effect, so the reply is drafted first and the owner sees exactly what would leave. */
  async #askOwner(): Promise<RequestEvent> {
    if (this.#card) return this.#ownersAnswer(this.#card);
    const message = this.#message;
    if (message.intent === 'task.submit') return this.#askBeforeRunning(message.body);
    if (!this.#draft && (await this.#retrieve()).type === 'FOUND') await this.#answer();
    const { asker } = this.#sender;
    const operation = this.#message.intent;
    const reviewed = this.#draft && review(this.#core, asker, operation, this.#draft);
    // "Not found" tells nothing of a raw file's text, so it needs no card.
    if (!reviewed && (this.#draft || operation === 'file.read')) return this.#withdrawn();
    if (!reviewed && this.#withdrawn().type === 'REFUSED') return { type: 'REFUSED' };
    if (reviewed && reviewed.decision.verdict !== 'allow') this.#decision = reviewed.decision;
    if (this.#isPreview) {
      this.#held = reviewed?.content;
      return { type: 'WAITING' };
    }
    const held: HeldReply = { operation, draft: this.#draft ?? null };
    return this.#raise(requestCard(this.#core, asker, message, held, this.#decision.rules, reviewed));
  }

  #askBeforeRunning({ tool: name, input }: Body<'task.submit'>): RequestEvent {
    const tool = this.#core.store.tools.enabled(name);
    this.#decision = this.#decideWhole();
    if (!tool || this.#decision.verdict === 'deny') return this.#withdrawn();
    if (this.#isPreview) return { type: 'WAITING' };
    const { rules } = this.#decision;
    const reason = reasonsFor(rules, undefined).join(' ');
    return this.#raise(taskCard(this.#core, this.#sender.asker, tool, input, rules, reason));
  }

  #raise(draft: CardDraft): RequestEvent {
    const { store, approvals } = this.#core;
    this.#card = store.database.transaction(() => {
      const card = approvals.raise(draft);
      store.requests.save({ ...this.#row, card: card.id });
      return card;
    });
    return { type: 'WAITING' };
  }

  #ownersAnswer(card: Card): RequestEvent {
    // Read again, as another attempt may have started it since this one was decided.
    const answer = isTaskCard(card)
      ? startOrAnswerTask(this.#core, this.#core.approvals.get(card.id)!)
      : ownersAnswer(this.#core, card);
    if (answer.type === 'REFUSED') this.#decision = { ...this.#decision, verdict: 'deny' };
    if (answer.type === 'STARTED') {
      this.#started = card;
      return { type: 'APPROVED', holdsReply: false };
    }
    if (answer.type !== 'APPROVED') return answer;
    this.#draft = answer.draft;
    return { type: 'APPROVED', holdsReply: true };
  }
}
