import type { Patience } from '../../gate/events.ts';
import type { Operation, Step } from '../../gate/operation.ts';
import type { Principal } from '../../gate/principal.ts';
import { withoutSecrets } from '../../policy/redaction.ts';
import type { ToolCall, ToolVerdict } from '../../protocol/tool-calls.ts';
import type { Card } from '../../store/cards.ts';
import { outlineOfFetch } from './judge.ts';
import type { Judgement } from './parts.ts';
import { SEARCH_RULE } from './path-policy.ts';
import { type AgentNeeds, judgeNamed, judgeWhole, noteAllowed } from './surroundings.ts';
import { describeAction, fingerprintOf, toolCallCard } from './tool-call-card.ts';

const NO_WAY_ROUND =
  'Do not try to get the same effect another way. Tell the user, or go on with something else.';
const LONGEST_ACTION_AUDITED = 4000;

/** `isWorkspace` supposes that the call's folder is a workspace, if it is in none. */
export const toolCall =
  (
    core: AgentNeeds,
  ): Operation<{ call: ToolCall; isWorkspace?: boolean }, ToolVerdict & { reasons: string[] }> =>
  (attempt, { call, isWorkspace }) => {
    const { store, approvals } = core;
    const { who } = attempt;
    let judgement: Judgement | undefined;
    let isRepeat = false;

    function openCards(only?: Card['state']): Card[] {
      const open = store.cards
        .openHeadsFor(who.id)
        .filter(
          ({ kind, state, deadline }) =>
            kind === 'tool-call' && state === (only ?? state) && deadline > Date.now(),
        );
      const fingerprint = open.length > 0 && fingerprintOf(core, who, call, judgement!);
      return open.map(({ id }) => store.cards.get(id)!).filter((card) => card.fingerprint === fingerprint);
    }

    /** Inside the commit, since a twin of this call may have spent the approval by now. */
    function spendOrAsk(): Step {
      const open = openCards();
      const approved = open.find((card) => card.state === 'approved');
      attempt.decision = approved ? { verdict: 'allow', rules: [`card:${approved.id}`] } : judgement!;
      if (attempt.decision.verdict === 'allow') {
        attempt.card = approved;
        return { type: 'ACTED', write: () => approved && approvals.spend(approved.id) };
      }
      attempt.card = open[0];
      isRepeat = open.length > 0;
      return { type: 'WAITING', ...(!isRepeat && { raise: toolCallCard(core, who, call, judgement!) }) };
    }

    function verdictNow(): ToolVerdict {
      const { decision, card: { id } = {}, error } = attempt;
      if (error)
        return {
          decision: 'deny',
          reason:
            error.code === 'paused' ? `The owner has paused all agents. ${NO_WAY_ROUND}` : error.message,
        };
      if (decision.verdict === 'allow')
        return {
          decision: 'allow',
          reason: id ? 'The owner approved it.' : "The owner's rules allow it.",
          card: id,
        };
      const { reasons, rules } = judgement!;
      if (decision.verdict === 'deny') {
        const isMendable = rules.every((rule) => rule === SEARCH_RULE);
        return { decision: 'deny', reason: [...reasons, ...(isMendable ? [] : [NO_WAY_ROUND])].join(' ') };
      }
      const next = `It waits for the owner as card ${id}: "nuncio approve ${id}". Once approved, the identical call goes through once.`;
      return { decision: 'pending', reason: [...reasons, next, NO_WAY_ROUND].join(' '), card: id };
    }

    return {
      look: async () => void (judgement = await judgeWhole(core, who, call, isWorkspace)),
      decide() {
        judgement ??= judgeNamed(core, who, call);
        // It is spent even where its "always" allows the call anyway, or it would outlive that rule's removal.
        const isApproved = judgement.verdict === 'allow' && openCards('approved').length > 0;
        return {
          verdict: isApproved ? 'approval-required' : judgement.verdict,
          rules: judgement.rules,
          whilePaused: 'deny',
        };
      },
      askOwner: () => spendOrAsk,
      close() {
        if (!attempt.error && attempt.decision.verdict === 'allow') noteAllowed(core, who, call, judgement!);
      },
      result: () => ({
        ...verdictNow(),
        reasons: attempt.error ? [attempt.error.message] : judgement!.reasons,
      }),
      entry() {
        if (isRepeat) return undefined;
        const actions = call.actions.map((action) =>
          withoutSecrets(describeAction(action)).slice(0, LONGEST_ACTION_AUDITED),
        );
        const fetches = withoutSecrets(call.actions.map(outlineOfFetch));
        return {
          kind: 'act',
          intent: 'toolcall',
          responseType: verdictNow().decision,
          asked: { agent: call.agent, cwd: call.cwd, actions, ...(fetches.some(Boolean) && { fetches }) },
        };
      },
    };
  };

function refusalBy({ id, state, note }: Card): ToolVerdict {
  const reasons: Partial<Record<Card['state'], string>> = {
    denied: `The owner denied it${note ? `, with the note: ${note}` : ''}.`,
    expired: 'The owner did not answer in time.',
    changed: 'Its target changed while it waited. Look at the file again before asking anew.',
  };
  return {
    decision: 'deny',
    reason: `${reasons[state] ?? 'Its card was withdrawn.'} ${NO_WAY_ROUND}`,
    card: id,
  };
}

/** Silence comes back as `pending`, which allows nothing. */
export async function authorizeToolCall(
  core: AgentNeeds,
  who: Principal,
  call: ToolCall,
  patience: Patience,
): Promise<ToolVerdict> {
  for (;;) {
    const { result, error } = await core.gate.run(who, toolCall(core), { call });
    if (error && error.code !== 'paused') throw error;
    const { reasons: _reasons, ...verdict } = result;
    if (verdict.decision !== 'pending') return verdict;
    const card = await core.approvals.outcomeOf(verdict.card!, patience);
    if (card.state === 'pending' || patience.signal.aborted) return verdict;
    // A twin of this call may have spent the approval, in which case this one asks anew.
    if (card.state !== 'approved' && card.state !== 'done') return refusalBy(card);
  }
}
