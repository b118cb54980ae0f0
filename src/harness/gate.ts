import { awaitCard, type Patience } from '../actors/awaiting.ts';
import type { Core } from '../actors/core.ts';
import { withoutSecrets } from '../actors/served-record.ts';
import type { Decision } from '../policy/bond-engine.ts';
import type { ToolCall, ToolVerdict } from '../protocol/tool-calls.ts';
import type { Card } from '../store/cards.ts';
import { judgeCall } from './elsewhere.ts';
import type { Judgement } from './judgement.ts';
import { SEARCH_RULE } from './search/judge-sweeps.ts';
import { describeAction, fingerprintOf, toolCallCard } from './tool-call-card.ts';

const NO_WAY_ROUND =
  'Do not try to get the same effect another way. Tell the user, or go on with something else.';
const LONGEST_ACTION_AUDITED = 4000;

/** Spends an approval or raises a card, and audits, all in one commit. */
function decideOnce(core: Core, asker: string, call: ToolCall, judgement: Judgement): ToolVerdict {
  const { store, approvals } = core;

  function conclude({ verdict, rules }: Decision, answer: ToolVerdict): ToolVerdict {
    const actions = call.actions.map((action) =>
      (withoutSecrets(describeAction(action)) as string).slice(0, LONGEST_ACTION_AUDITED),
    );
    core.metrics.requests.inc({ intent: 'toolcall', decision: verdict });
    store.rules.countHits(rules);
    store.audit.append({
      kind: 'act',
      actor: asker,
      intent: 'toolcall',
      decision: verdict,
      rule: rules.join(),
      responseType: answer.decision,
      asked: { agent: call.agent, cwd: call.cwd, actions },
    });
    return answer;
  }

  if (store.facts.get('isPaused')) {
    return conclude(
      { verdict: 'deny', rules: ['limit:paused'] },
      { decision: 'deny', reason: `The owner has paused all agents. ${NO_WAY_ROUND}` },
    );
  }
  if (judgement.verdict === 'deny') {
    const isMendable = judgement.rules.every((rule) => rule === SEARCH_RULE);
    const reason = [...judgement.reasons, ...(isMendable ? [] : [NO_WAY_ROUND])].join(' ');
    return conclude(judgement, { decision: 'deny', reason });
  }

  approvals.expireOverdue();
  const fingerprint = fingerprintOf(call, judgement);
  const open = store.cards
    .openFor(asker)
    .filter((card) => card.kind === 'tool-call' && card.fingerprint === fingerprint);
  const approved = open.find((card) => card.state === 'approved');
  // It is spent even where its "always" allows the call anyway, or it would outlive that rule's removal.
  if (approved) {
    for (const type of ['START', 'FINISH'] as const) approvals.send(approved.id, { type });
    return conclude(
      { verdict: 'allow', rules: [`card:${approved.id}`] },
      { decision: 'allow', reason: 'The owner approved it.', card: approved.id },
    );
  }
  if (judgement.verdict === 'allow')
    return conclude(judgement, { decision: 'allow', reason: "The owner's rules allow it." });

  const { id } = open[0] ?? approvals.raise(toolCallCard(core, asker, call, judgement));
  const next = `It waits for the owner as card ${id}: "nuncio approve ${id}". Once approved, the identical call goes through once.`;
  const answer: ToolVerdict = {
    decision: 'pending',
    reason: [...judgement.reasons, next, NO_WAY_ROUND].join(' '),
    card: id,
  };
  return open[0] ? answer : conclude(judgement, answer);
}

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

/** The one gate for agents' tool calls. Silence comes back as `pending`, which allows nothing. */
export async function authorizeToolCall(
  core: Core,
  asker: string,
  call: ToolCall,
  patience: Patience,
): Promise<ToolVerdict> {
  for (;;) {
    const judgement = await judgeCall(core, asker, call);
    const verdict = await core.store.database.together(() => decideOnce(core, asker, call, judgement));
    if (verdict.decision !== 'pending') return verdict;
    const card = await awaitCard(core, verdict.card!, patience);
    if (card.state === 'pending' || patience.signal.aborted) return verdict;
    // A twin of this call may have spent the approval, in which case this one asks anew.
    if (card.state !== 'approved' && card.state !== 'done') return refusalBy(card);
  }
}
