import type { CardKind } from '../../../gate/call.ts';
import type { CardDraft } from '../../../gate/cards.ts';
import type { Operation } from '../../../gate/operation.ts';
import type { Parts } from '../../../gate/parts.ts';
import { agentOfRun } from '../../../gate/principal.ts';
import { rulesFor, subjectOf } from '../../../gate/standing.ts';
import { type Decision, weighRules } from '../../../policy/bond-engine.ts';
import { RUN_LIMITS } from '../../../protocol/runs.ts';
import type { Card } from '../../../store/cards.ts';
import type { Run } from '../../../store/runs.ts';
import { isBeneath } from '../../../system/real-path.ts';
import { covers, type Destination } from './hosts.ts';
import type { ProxyOrders } from './proxy.ts';

export type NetworkNeeds = Pick<Parts, 'store' | 'gate' | 'approvals'>;
type Draft = Omit<CardDraft, 'asker' | 'fingerprint'>;

export const ASKS: Decision = { verdict: 'approval-required', rules: ['default:agent'] };
const NOT_LISTED: Decision = { verdict: 'deny', rules: ['agent-hosts'] };
const TOO_MANY: Decision = { verdict: 'deny', rules: ['limit:too-many-cards'] };

/** A host or a port cannot change while its card waits, and the card goes when the run's process does. */
export const networkCards = (): CardKind => ({ fingerprint: ({ fingerprint }) => fingerprint });

const opening: Operation<{ decision: Decision; draft: Draft }, void> = ({ who }, { decision, draft }) => ({
  decide: () => ({ ...decision, whilePaused: 'deny' }),
  askOwner: () => () => ({ type: 'WAITING', raise: { ...draft, asker: who.id, fingerprint: '' } }),
  result() {},
  entry: () => ({
    kind: 'act',
    intent: draft.call.method,
    asked: draft.call.input as Record<string, unknown>,
  }),
});

/** Takes a decision through the gate, which records it, and raises the card if it asks. */
export async function throughGate(
  { gate }: NetworkNeeds,
  { id, triggerName }: Run,
  decision: Decision,
  draft: Draft,
): Promise<Card | undefined> {
  const warning = triggerName
    ? ` The trigger ${triggerName} started this run, so an outsider's text drives it.`
    : '';
  const input = {
    decision,
    draft: { ...draft, reason: draft.reason + warning, deadline: Date.now() + RUN_LIMITS.permissionMs },
  };
  const { card, error } = await gate.run(agentOfRun(id), opening, input);
  if (error) throw error;
  return card;
}

export function byRules({ store }: NetworkNeeds, run: Run, destination: Destination): Decision | undefined {
  return weighRules(
    rulesFor(store, agentOfRun(run.id)).filter(
      ({ kind, pattern, workspace }) =>
        kind === 'connect' &&
        (workspace === undefined || isBeneath(workspace, run.workspace)) &&
        covers(pattern.replace(new RegExp(`^${run.agent}@`), ''), destination),
    ),
  );
}

function hostCard({ store }: NetworkNeeds, run: Run, { name }: Destination, { rules }: Decision): Draft {
  const { agent, workspace } = run;
  const subject = subjectOf(store, agentOfRun(run.id));
  const overrides = rules === ASKS.rules ? [] : rules;
  return {
    kind: 'host',
    summary: `${agent} wants to connect to ${name}`,
    call: { method: 'network.connect', input: { host: name } },
    reason: `Approving opens this host until the run's process ends. The run could send it anything in ${workspace}.`,
    always: [
      { effect: 'allow', kind: 'connect', pattern: `${agent}@${name}`, subject, workspace, overrides },
    ],
  };
}

function objectionOf({ id, state, note }: Card): string | undefined {
  if (state === 'done') return undefined;
  if (state === 'pending') return `It waits for the owner as card ${id}. Try again once that is approved.`;
  return state === 'denied'
    ? `The owner denied it${note ? `: ${note}` : '.'}`
    : 'The owner did not approve it.';
}

/** For one process of a run. Rules are weighed for each connection, but a host is recorded and asked about once. */
export function hostObjections(core: NetworkNeeds, run: Run, signal: AbortSignal): ProxyOrders['objection'] {
  const recorded = new Set<string>();
  const asked = new Map<string, Promise<Card>>();

  async function record(destination: Destination, decision: Decision): Promise<void> {
    const key = `${decision.verdict} ${destination.name}`;
    if (recorded.has(key) || recorded.size >= RUN_LIMITS.auditedHosts) return;
    recorded.add(key);
    await throughGate(core, run, decision, hostCard(core, run, destination, decision));
  }

  async function ask(destination: Destination, decision: Decision): Promise<Card> {
    const { id } = (await throughGate(core, run, decision, hostCard(core, run, destination, decision)))!;
    return core.approvals.outcomeOf(id, { until: Date.now() + RUN_LIMITS.hostWaitMs, signal });
  }

  return async (destination, isListed) => {
    const { name } = destination;
    const decision = byRules(core, run, destination) ?? (isListed ? undefined : ASKS);
    if (signal.aborted) return 'Its run is over.';
    if (!decision) return undefined;
    if (decision.verdict !== ASKS.verdict) {
      await record(destination, decision);
      return decision.verdict === 'allow' ? undefined : "The owner's rules deny it.";
    }
    // Before its prompt, an agent calls out only for itself: for updates, plug-ins and the like.
    if (core.store.runs.get(run.id)?.state === 'starting') {
      await record(destination, NOT_LISTED);
      return 'It is not listed. The owner lists hosts with "nuncio agents add".';
    }
    if (!asked.has(name) && asked.size >= RUN_LIMITS.hostCards) {
      await record(destination, TOO_MANY);
      return `It has asked for ${RUN_LIMITS.hostCards} hosts already. The owner lists more with "nuncio agents add".`;
    }
    if (!asked.has(name)) asked.set(name, ask(destination, decision));
    const { id } = await asked.get(name)!.catch((error: unknown) => {
      asked.delete(name);
      throw error;
    });
    return objectionOf(core.approvals.get(id)!);
  };
}
