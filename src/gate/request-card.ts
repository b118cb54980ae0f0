import { hash } from 'node:crypto';
import type { Draft } from '../policy/draft.ts';
import { withoutSecrets } from '../policy/redaction.ts';
import { type ErrorCode, NuncioError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import { parentOf, WHOLE_VAULT } from '../protocol/paths.ts';
import type { ToolInput } from '../protocol/tools.ts';
import type { Message, RequestIntent } from '../protocol/wire.ts';
import type { Card } from '../store/cards.ts';
import type { Store } from '../store/store.ts';
import type { Tool } from '../store/tools.ts';
import type { CardKind } from './call.ts';
import type { Approvals, CardDraft } from './cards.ts';
import { type ExitNeeds, review, type Review } from './exit-gate.ts';
import { type Principal, principalOf } from './principal.ts';
import { askedWithoutSecrets } from './served.ts';
import { decideNow, nameOf, standingOf, subjectOf } from './standing.ts';

/** The draft of the exact reply. None where that is "not found", and none for a task until its tool has run. */
export interface HeldReply {
  operation: RequestIntent;
  draft: Draft | null;
  /** Why an approved task has no draft. */
  error?: ErrorCode;
}

/** How a card speaks of a request. */
export interface Wording {
  /** What follows the asker's name. */
  wish: string;
  /** In place of the reply's own text. */
  shows?(draft: Draft, reviewed: Review): Card['shows'];
}

const NOTHING_FOUND = 'nothing found';
const PASSING_FAULTS: ErrorCode[] = ['busy', 'timeout', 'unavailable'];

export const heldBy = (card: Card): HeldReply => card.held as HeldReply;
const isTask = (card: Card): boolean => heldBy(card).operation === 'task.submit';

function shownReply(content: Review['content'] | undefined): Card['shows'] {
  if (content?.type === 'listing')
    return [{ title: 'Reply', text: content.documents.map(({ path }) => path).join('\n') }];
  if (!content || !('answer' in content && 'sources' in content))
    return [{ title: 'Reply', text: 'Not found.' }];
  return [
    { title: 'Reply', text: content.answer },
    { title: 'From', text: [...new Set(content.sources.map(({ path }) => path))].join('\n') },
  ];
}

export function reasonFor(rules: string[], reviewed?: Review): string {
  const byRule = rules.flatMap((rule) => {
    if (rule === 'limit:budget') return [];
    if (rule === 'limit:raw-file') return 'A raw file always needs your word.';
    return rule.startsWith('default:') ? 'By default this needs your word.' : `Rule ${rule} says to ask.`;
  });
  const byBudget = (reviewed?.overdrafts ?? []).map(
    ({ document, told, allowance }) =>
      `The budget for ${document.path} is spent: this reply makes ${told} of its ${document.characters} characters, and ${allowance} are allowed.`,
  );
  return [...byRule, ...byBudget].join(' ');
}

/** The narrowest rules that would have let this request through. A raw file gets none. */
function standingAllows(
  { store, names }: ExitNeeds,
  who: Principal,
  { intent: operation, body }: Message<RequestIntent>,
  rules: string[],
  reviewed: Review | undefined,
): Card['always'] {
  if (operation === 'file.read') return [];
  const allow = { effect: 'allow' as const, subject: subjectOf(store, who) };
  const asks = store.rules.current().filter((rule) => rules.includes(rule.id));
  const named =
    'path' in body ? (names.resolve(standingOf(store, who), body.path)?.path ?? body.path) : WHOLE_VAULT;
  const paths = rules.some((rule) => rule.startsWith('default:'))
    ? (reviewed?.documents.map(({ path }) => path) ?? [named])
    : [];
  const folders = new Set(reviewed?.overdrafts.map(({ document }) => parentOf(document.path)));
  return [
    ...asks.map(({ id, pattern }) => ({ ...allow, kind: operation, pattern, overrides: [id] })),
    ...paths.map((pattern) => ({ ...allow, kind: operation, pattern, overrides: [] })),
    ...[...folders].map((pattern) => ({ ...allow, kind: 'budget' as const, pattern, overrides: [] })),
  ];
}

export function requestCard(
  core: ExitNeeds,
  who: Principal,
  message: Message<RequestIntent>,
  wording: Wording,
  draft: Draft | undefined,
  rules: string[],
  reviewed: Review | undefined,
): CardDraft {
  return {
    kind: 'request',
    asker: who.id,
    summary: withoutSecrets(`${nameOf(core.store, who.id)} ${wording.wish}`),
    call: { method: message.intent, input: askedWithoutSecrets(message.body) },
    reason: reasonFor(rules, reviewed),
    shows: (draft && reviewed && wording.shows?.(draft, reviewed)) ?? shownReply(reviewed?.content),
    always: standingAllows(core, who, message, rules, reviewed),
    offersAllowance: (reviewed?.overdrafts.length ?? 0) > 0,
    fingerprint: reviewed?.fingerprint() ?? NOTHING_FOUND,
    held: { operation: message.intent, draft: draft ?? null } satisfies HeldReply,
  };
}

export const taskFingerprint = (tool: Tool, input: ToolInput): string =>
  hash('sha256', JSON.stringify([tool.hash, input]));

function presentTaskFingerprint(store: Store, { call }: Card): string | undefined {
  const { tool: name, input } = call.input as { tool: string; input: ToolInput };
  const tool = store.tools.enabled(name);
  return tool && taskFingerprint(tool, input);
}

export function requireUnchangedTask(store: Store, card: Card): void {
  if (presentTaskFingerprint(store, card) !== card.fingerprint) throw new NuncioError('target-changed');
}

/** Keeps what came of an approved run, which is what every retry gets. */
export function recordTaskOutcome(approvals: Approvals, card: Card, outcome: Draft | NuncioError): void {
  const held: HeldReply = { operation: 'task.submit', draft: null };
  if (!(outcome instanceof NuncioError))
    return void approvals.send(card.id, { type: 'FINISH' }, { held: { ...held, draft: outcome } });
  // An asker would go on retrying a passing fault, though the card is spent.
  const error = PASSING_FAULTS.includes(outcome.code) ? 'tool-failed' : outcome.code;
  approvals.send(
    card.id,
    { type: 'FAIL' },
    { held: { ...held, error }, note: `It failed with ${outcome.code}.` },
  );
}

function reviewHeld(core: ExitNeeds, card: Card): Review | undefined {
  const { operation, draft } = heldBy(card);
  return draft ? review(core, principalOf(card.asker), operation, draft) : undefined;
}

export const requestCards = (core: ExitNeeds): CardKind => ({
  collectWithinMs: LIMITS.cardLifetimeMs,
  fingerprint(card) {
    if (isTask(card)) return presentTaskFingerprint(core.store, card);
    return heldBy(card).draft ? reviewHeld(core, card)?.fingerprint() : NOTHING_FOUND;
  },
  onApproved(card, { allowance }) {
    for (const { document } of (allowance && reviewHeld(core, card)?.overdrafts) || [])
      core.store.ledger.grantAllowance(card.asker, document.id, document.hash ?? '');
  },
});

function isStillVisible(store: Store, card: Card, draft: Draft): boolean {
  const asker = standingOf(store, principalOf(card.asker));
  const reading = isTask(card) ? 'summary.read' : heldBy(card).operation;
  return draft.uses.every((use) => {
    const document = store.documents.get(use.document);
    return (
      document && document.state !== 'gone' && decideNow(store, asker, reading, document).verdict !== 'deny'
    );
  });
}

/** What a request's card means for its asker now. A tool runs only after the approval, and once. */
export function ownersAnswer(
  core: ExitNeeds,
  card: Card,
):
  | { type: 'APPROVED'; draft: Draft }
  | { type: 'MAY_START' }
  | { type: 'WAITING' | 'EXPIRED' | 'NOTHING' | 'REFUSED' } {
  const { state } = card;
  const { draft, error = 'tool-crashed' } = heldBy(card);
  if (state === 'pending' || state === 'running') return { type: 'WAITING' };
  if (isTask(card) && state === 'changed') throw new NuncioError('target-changed');
  if (isTask(card) && (state === 'failed' || state === 'unknown')) throw new NuncioError(error);
  if (isTask(card) && state === 'approved') {
    requireUnchangedTask(core.store, card);
    return { type: 'MAY_START' };
  }
  if (state === 'expired' || card.deadline <= Date.now()) return { type: 'EXPIRED' };
  if (state !== 'changed' && state !== 'approved' && state !== 'done') return { type: 'REFUSED' };
  // A document that was made private must look like one that was deleted, and both like one that never was.
  if (!draft || !isStillVisible(core.store, card, draft)) return { type: 'NOTHING' };
  if (state === 'changed' || !reviewHeld(core, card)) throw new NuncioError('target-changed');
  return { type: 'APPROVED', draft };
}
