import type { Core } from '../actors/core.ts';
import { decideNow, decideTask, OWNER, standingOf } from '../actors/standing.ts';
import { judge } from '../harness/judge.ts';
import { surroundingsOf } from '../harness/surroundings.ts';
import type { AuditRecord } from '../protocol/audit.ts';
import type { Operation, Verdict } from '../protocol/terms.ts';
import type { ToolAction } from '../protocol/tool-calls.ts';
import { REQUEST_INTENTS } from '../protocol/wire.ts';
import type { Store } from '../store/store.ts';
import { askedIn } from './recorded.ts';

const LATEST_RECORDS = 1000;
/** Each is parsed again and looks at the disk. */
const LATEST_TOOL_CALLS = 200;
const STRICTEST_FIRST = ['deny', 'challenge', 'approval-required', 'allow'] as const;

/** The past requests that a change could bear on, newest first. */
export function pastRequests(store: Store): AuditRecord[] {
  const records = store.audit.find({ last: LATEST_RECORDS }).toReversed();
  const toolCalls = new Set(
    records.filter(({ intent }) => intent === 'toolcall').slice(0, LATEST_TOOL_CALLS),
  );
  const isRequest = ({ kind, intent, actor }: AuditRecord): boolean =>
    kind === 'served' && actor !== OWNER && Object.hasOwn(REQUEST_INTENTS, intent);
  return records.filter((record) => toolCalls.has(record) || isRequest(record));
}

/** The reverse of `describeAction`, in whose words the audit keeps a tool call. */
function actionFrom(words: string): ToolAction {
  const [, verb, rest = ''] = /^(run|read|write|use the tool) (.*)$/s.exec(words) ?? [];
  if (verb === 'read' || verb === 'write') return { type: verb, path: rest };
  return verb === 'run' ? { type: 'command', text: rest } : { type: 'tool', name: rest };
}

/** What the policy in the store makes of a past request, going by the documents that it named or drew on. */
export function decideAgain(core: Core, record: AuditRecord): Verdict {
  const { store } = core;
  const { path, tool, cwd, actions } = askedIn(record);
  if (actions && cwd) return judge(actions.map(actionFrom), surroundingsOf(core, record.actor, cwd)).verdict;
  const asker = standingOf(store, record.peer ?? record.actor);
  if (tool) return decideTask(store, asker, tool).verdict;
  const operation = record.intent as Operation;
  const whole = decideNow(store, asker, operation).verdict;
  const verdicts = (path ? [core.names.resolve(asker, path)?.path ?? path] : record.resources).map(
    (each) =>
      decideNow(store, asker, operation, { path: each, declared: store.documents.at(each)?.declared ?? null })
        .verdict,
  );
  if (!path || whole === 'deny') verdicts.push(whole);
  return STRICTEST_FIRST.find((verdict) => verdicts.includes(verdict))!;
}
