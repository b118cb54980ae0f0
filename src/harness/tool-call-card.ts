import { hash } from 'node:crypto';
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { CardDraft } from '../actors/approvals.ts';
import type { Core } from '../actors/core.ts';
import { subjectOf } from '../actors/standing.ts';
import { DAY } from '../protocol/time.ts';
import type { ToolAction, ToolCall } from '../protocol/tool-calls.ts';
import type { Card } from '../store/cards.ts';
import { fileStamp } from '../system/file-stamp.ts';
import { judgeNamed } from './elsewhere.ts';
import type { Judgement } from './judgement.ts';
import { diffOf } from './write-diff.ts';

const CARD_LIFETIME_MS = DAY;

function statOf(path: string) {
  try {
    return statSync(path, { bigint: true });
  } catch {
    return undefined;
  }
}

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
export function fingerprintOf(call: ToolCall, { paths }: Judgement): string {
  const stamps = call.actions.map((action) => {
    const stats = action.type === 'write' ? statOf(resolve(call.cwd, action.path)) : undefined;
    return stats && fileStamp(stats);
  });
  return hash('sha256', JSON.stringify([call, paths, stamps]));
}

/** The command is shown as it is, not redacted: what is hidden from the owner could be anything. */
export function toolCallCard(core: Core, asker: string, call: ToolCall, judgement: Judgement): CardDraft {
  const subject = subjectOf(core.store, asker);
  const wish =
    judgement.marks.length > 0
      ? `run ${judgement.marks.join(', ')}`
      : call.actions.map(describeAction).join(', ');
  const actions = call.actions.map((action) =>
    action.type === 'write' ? { type: action.type, path: action.path } : action,
  );
  return {
    kind: 'tool-call',
    asker,
    summary: `${call.agent} wants to ${wish}`.replaceAll(/\s+/g, ' ').slice(0, 200),
    call: { method: 'toolcall.decide', input: { ...call, actions } },
    reason: judgement.reasons.join(' '),
    shows: call.actions.flatMap((action) => shown(action, call.cwd)),
    marks: judgement.marks,
    always: judgement.always.map((rule) => ({ ...rule, effect: 'allow', subject })),
    fingerprint: fingerprintOf(call, judgement),
    deadline: Date.now() + CARD_LIFETIME_MS,
    held: call,
  };
}

/** The fingerprint that the card would have if it were raised now; nothing, if the call is denied by now. */
export function toolCallFingerprint(core: Core, card: Card): string | undefined {
  const call = card.held as ToolCall;
  const judgement = judgeNamed(core, card.asker, call);
  return judgement.verdict === 'deny' ? undefined : fingerprintOf(call, judgement);
}
