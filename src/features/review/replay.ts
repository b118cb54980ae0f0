import { decideOnLeaving, review } from '../../gate/exit-gate.ts';
import type { Outcome } from '../../gate/operation.ts';
import { type Principal, principalOf } from '../../gate/principal.ts';
import { heldBy } from '../../gate/request-card.ts';
import { decideQuestion, standingOf } from '../../gate/standing.ts';
import { namesItsDocument, type Prospect, prospect } from '../../gate/subject.ts';
import { strictestOf } from '../../policy/bond-engine.ts';
import type { Draft } from '../../policy/draft.ts';
import type { AuditRecord } from '../../protocol/audit.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Operation, Verdict } from '../../protocol/terms.ts';
import type { ToolAction } from '../../protocol/tool-calls.ts';
import type { Store } from '../../store/store.ts';
import { unlessFailing } from '../../system/unless-failing.ts';
import { destinationOf } from '../agents/sandbox/hosts.ts';
import { byRules } from '../agents/sandbox/network-cards.ts';
import { toolCall } from '../agents/tool-calls.ts';
import type { ReviewNeeds } from './audience.ts';
import { askedIn, askerOf } from './past.ts';

/** What the gate makes of a past request, and how many documents its reply would name. */
export interface Replayed {
  verdict: Verdict;
  documents: number;
}

/** A preview is of what a change gives away, which a pause would only put off. */
const unpaused = ({ decision, ifResumed }: Pick<Outcome<unknown>, 'decision' | 'ifResumed'>): Verdict =>
  (ifResumed ?? decision).verdict;

export const verdictOn = ({ gate, store }: ReviewNeeds, who: Principal, asked: Prospect): Verdict =>
  unpaused(gate.explainDecision(who, prospect(store), asked));

/** The reverse of `describeAction`. The audit keeps no tool's input, but a rule for that very input does. */
function actionsIn(store: Store, record: AuditRecord): ToolAction[] {
  const { actions = [], fetches } = askedIn(record);
  const exact = store.rules
    .current()
    .filter(({ id, reach }) => reach && record.rule?.split(',').includes(id));
  return actions.map((words, at) => {
    const [, verb, rest = ''] = /^(run|read|write|use the tool) (.*)$/s.exec(words) ?? [];
    if (verb === 'read' || verb === 'write') return { type: verb, path: rest };
    if (verb === 'run') return { type: 'command', text: rest };
    const granted = exact.find(({ pattern }) => pattern.startsWith(`${rest} `))?.pattern.slice(rest.length);
    return {
      type: 'tool',
      name: rest,
      input: unlessFailing(() => JSON.parse(granted!) as unknown) ?? fetches?.[at],
    };
  });
}

function callReplay(core: ReviewNeeds, who: Principal, record: AuditRecord): () => Verdict {
  const { store, gate } = core;
  const { cwd, host } = askedIn(record);
  if (cwd) {
    const call = { agent: '', cwd, actions: actionsIn(store, record) };
    return () => unpaused(gate.explainDecision(who, toolCall(core), { call }));
  }
  if (record.peer) return () => decideQuestion(store, who, record.peer!).verdict;
  const [run, destination] = [store.runs.of(who.id), host && destinationOf(host)];
  if (!run || !destination) return () => record.decision;
  return () => byRules(core, run, destination)?.verdict ?? 'approval-required';
}

/** The reply that left, or that waited on a card. It knows its documents by id, and so through a rename. */
function draftOf(store: Store, who: Principal, request = ''): Draft | null | undefined {
  const served = store.requests.get(who.id, request);
  const card = served?.card && store.cards.get(served.card);
  return card ? heldBy(card).draft : served?.draft;
}

function listing(core: ReviewNeeds, who: Principal, offset = 0): Replayed {
  const operation = 'metadata.read';
  const asker = standingOf(core.store, who);
  const page = core.scopes.for(asker, operation).documents.slice(offset, offset + LIMITS.documentsPerPage);
  const leaving = decideOnLeaving(core.store, asker, operation, page, []).verdict;
  return { verdict: strictestOf([verdictOn(core, who, { operation }), leaving]), documents: page.length };
}

function readingReplay(core: ReviewNeeds, who: Principal, record: AuditRecord): () => Replayed {
  const { store, names } = core;
  const operation = record.intent as Operation;
  const { request, path } = askedIn(record);
  const draft = draftOf(store, who, request);
  const drawnOn =
    draft?.uses.flatMap((use) => store.documents.get(use.document)?.path ?? []) ?? record.resources;
  const hasLeft = record.resources.length > 0;
  return () => {
    const named = path === undefined ? undefined : names.resolve(standingOf(store, who), path)?.path;
    const paths = [...new Set(drawnOn.length > 0 ? drawnOn : named ? [named] : [])];
    if (paths.length === 0)
      return {
        verdict: namesItsDocument(operation) ? 'deny' : verdictOn(core, who, { operation }),
        documents: 0,
      };
    // A document that is denied is not searched, so the reply is drawn from the others.
    const verdicts = paths
      .map((each) => verdictOn(core, who, { operation, path: each, isTold: true }))
      .filter((verdict) => verdict !== 'deny');
    if (verdicts.length === 0) return { verdict: 'deny', documents: 0 };
    const withBudget = draft && !hasLeft && review(core, who, operation, draft)?.decision.verdict;
    return { verdict: strictestOf([...verdicts, withBudget || 'allow']), documents: verdicts.length };
  };
}

/** Reads what is left of a past request, and returns how to decide it again under any policy. */
export function replayOf(core: ReviewNeeds, record: AuditRecord): () => Replayed {
  const who = principalOf(askerOf(record));
  const { tool, offset } = askedIn(record);
  if (record.kind === 'act') {
    const decide = callReplay(core, who, record);
    return () => ({ verdict: decide(), documents: 0 });
  }
  if (tool)
    return () => ({ verdict: verdictOn(core, who, { operation: 'task.submit', tool }), documents: 0 });
  return record.intent === 'metadata.read'
    ? () => listing(core, who, offset)
    : readingReplay(core, who, record);
}
