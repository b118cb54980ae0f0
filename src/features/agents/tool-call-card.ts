import { hash } from 'node:crypto';
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { CardKind } from '../../gate/call.ts';
import type { CardDraft } from '../../gate/cards.ts';
import { type Principal, principalOf } from '../../gate/principal.ts';
import { subjectOf } from '../../gate/standing.ts';
import { DAY, HOUR } from '../../protocol/time.ts';
import type { ToolAction, ToolCall } from '../../protocol/tool-calls.ts';
import type { Card } from '../../store/cards.ts';
import { fileStamp } from '../../system/file-stamp.ts';
import { onDisk } from '../../system/real-path.ts';
import { unlessFailing } from '../../system/unless-failing.ts';
import type { Judgement } from './parts.ts';
import { type AgentNeeds, asSeenBy, judgeNamed } from './surroundings.ts';
import { diffOf } from './write-diff.ts';

const CARD_LIFETIME_MS = DAY;

const statOf = (path: string) => unlessFailing(() => statSync(onDisk(path), { bigint: true }));

function shown(action: ToolAction, cwd: string): Card['shows'] {
  if (action.type === 'command') return [{ title: 'Command', text: action.text }];
  if (action.type === 'write') return [{ title: `Diff of ${action.path}`, text: diffOf(action, cwd) }];
  return action.type === 'tool'
    ? [{ title: `Input of ${action.name}`, text: JSON.stringify(action.input ?? null, null, 2) }]
    : [];
}

export function describeAction(action: ToolAction): string {
  if (action.type === 'command') return `run ${action.text}`;
  return action.type === 'tool' ? `use the tool ${action.name}` : `${action.type} ${action.path}`;
}

/** Binds an approval to the call, to where its paths lead, and to the files that it would overwrite. */
export function fingerprintOf(
  core: AgentNeeds,
  who: Principal,
  call: ToolCall,
  { paths }: Judgement,
): string {
  const stamps = call.actions.map((action) => {
    const stats =
      action.type === 'write' ? asSeenBy(core, who, () => statOf(resolve(call.cwd, action.path))) : undefined;
    return stats && fileStamp(stats);
  });
  return hash('sha256', JSON.stringify([call, paths, stamps]));
}

/** The command is shown as it is, not redacted: what is hidden from the owner could be anything. */
export function toolCallCard(
  core: AgentNeeds,
  who: Principal,
  call: ToolCall,
  judgement: Judgement,
): CardDraft {
  const subject = subjectOf(core.store, who);
  const wish =
    judgement.marks.length > 0
      ? `run ${judgement.marks.join(', ')}`
      : call.actions.map(describeAction).join(', ');
  const actions = call.actions.map((action) =>
    action.type === 'write' ? { type: action.type, path: action.path } : action,
  );
  return {
    kind: 'tool-call',
    asker: who.id,
    summary: `${call.agent} wants to ${wish}`.replaceAll(/\s+/g, ' ').slice(0, 200),
    call: { method: 'toolcall.decide', input: { ...call, actions } },
    reason: judgement.reasons.join(' '),
    shows: asSeenBy(core, who, () => call.actions.flatMap((action) => shown(action, call.cwd))),
    marks: judgement.marks,
    always: judgement.always.map((rule) => ({ ...rule, effect: 'allow', subject })),
    fingerprint: fingerprintOf(core, who, call, judgement),
    deadline: Date.now() + CARD_LIFETIME_MS,
    held: call,
  };
}

export const toolCallCards = (core: AgentNeeds): CardKind => ({
  collectWithinMs: HOUR,
  fingerprint(card) {
    const call = card.held as ToolCall;
    const who = principalOf(card.asker);
    const judgement = judgeNamed(core, who, call);
    return judgement.verdict === 'deny' ? undefined : fingerprintOf(core, who, call, judgement);
  },
});
