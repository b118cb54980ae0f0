import { hash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { createPatch } from 'diff';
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

const LARGEST_FILE_COMPARED = 1024 * 1024;
const DIFF_TIME_MS = 200;

type Write = Extract<ToolAction, { type: 'write' }>;
type Edit = NonNullable<Write['edits']>[number];

/** Empty where there is no file yet, and nothing where it cannot be compared. */
function presentText(file: string): string | undefined {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return '';
    return stats.isFile() && stats.size <= LARGEST_FILE_COMPARED ? readFileSync(file, 'utf8') : undefined;
  } catch {
    return undefined;
  }
}

const signed = (sign: string, text: string): string[] =>
  text
    ? text
        .replace(/\n$/, '')
        .split('\n')
        .map((line) => sign + line)
    : [];

function diffBetween(before: string | undefined, after: string): string {
  if (before === undefined) return `The whole file becomes:\n${after}`;
  const patch = createPatch('', before, after, undefined, undefined, { timeout: DIFF_TIME_MS });
  // Too much differs to find what stays, so all of the one goes and all of the other comes.
  if (patch === undefined) return [...signed('-', before), ...signed('+', after)].join('\n');
  return before === after ? '' : patch.slice(patch.indexOf('\n@@') + 1).trimEnd();
}

/** Nothing, unless each edit's text is there as written and the result is small enough to compare. */
function edited(text: string, edits: Edit[]): string | undefined {
  for (const { before, after, everywhere } of edits) {
    if (!before || !text.includes(before)) return undefined;
    const places = everywhere ? text.split(before).length - 1 : 1;
    if (text.length + places * (after.length - before.length) > LARGEST_FILE_COMPARED) return undefined;
    text = everywhere ? text.replaceAll(before, () => after) : text.replace(before, () => after);
  }
  return text;
}

function diffsOfEdits(present: string | undefined, edits: Edit[]): string[] {
  const result = present && edits.some(({ everywhere }) => everywhere) ? edited(present, edits) : undefined;
  if (result !== undefined) return [diffBetween(present, result)];
  return edits.flatMap(({ before, after, everywhere }) => [
    everywhere ? 'At every place in the file that has this text, or text like it:' : '',
    diffBetween(`${before}\n`, `${after}\n`),
  ]);
}

function lossOf(present: string | undefined): string {
  if (present === undefined) return 'All that is there now is lost.';
  return present && `All that is there now is lost:\n${diffBetween(present, '')}`;
}

/** All that a write would change, as a card shows it. */
export function diffOf({ path, content, edits, patch }: Write, cwd: string): string {
  if (content === undefined && !edits && !patch) return 'The agent did not say what it would write.';
  const present = presentText(onDisk(resolve(cwd, path)));
  const parts = [
    patch,
    ...diffsOfEdits(present, edits ?? []),
    content !== undefined && (patch ? lossOf(present) : diffBetween(present, content)),
  ];
  return parts.filter(Boolean).join('\n') || 'No text would change.';
}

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
