import { hash } from 'node:crypto';
import type { Draft } from '../policy/draft.ts';
import { questionOf } from '../policy/tool-queries.ts';
import { type ErrorCode, NuncioError } from '../protocol/errors.ts';
import type { ToolInput } from '../protocol/tools.ts';
import type { Card } from '../store/cards.ts';
import type { Tool } from '../store/tools.ts';
import type { CardDraft } from './approvals.ts';
import type { Core } from './core.ts';
import { withoutSecrets } from './served-record.ts';
import { nameOf, subjectOf } from './standing.ts';

/** A task's card holds no reply until the tool has run, and then its outcome. */
export interface HeldTask {
  operation: 'task.submit';
  draft: Draft | null;
  error?: ErrorCode;
}

const PASSING_FAULTS: ErrorCode[] = ['busy', 'timeout', 'unavailable'];

export const isTaskCard = ({ call }: Card): boolean => call.method === 'task.submit';

export function taskFingerprint(tool: Tool, input: ToolInput): string {
  return hash('sha256', JSON.stringify([tool.hash, input]));
}

/** The fingerprint that the card would have if it were raised now; nothing, if its tool is disabled or gone. */
export function presentTaskFingerprint({ store }: Core, { call }: Card): string | undefined {
  const { tool: name, input } = call.input as { tool: string; input: ToolInput };
  const tool = store.tools.enabled(name);
  return tool && taskFingerprint(tool, input);
}

export function requireUnchangedTask(core: Core, card: Card): void {
  if (presentTaskFingerprint(core, card) !== card.fingerprint) throw new NuncioError('target-changed');
}

export function taskCard(
  { store }: Core,
  asker: string,
  tool: Tool,
  given: ToolInput,
  rules: string[],
  reason: string,
): CardDraft {
  const input = withoutSecrets(given) as ToolInput;
  const queries = tool.manifest.capabilities.vault.map(
    (query) =>
      `${JSON.stringify(questionOf(query, input))} in ${query.path ?? 'the vault'}, up to ${query.passages} passages`,
  );
  const overrides = store.rules.current().flatMap(({ id }) => (rules.includes(id) ? id : []));
  const subject = subjectOf(store, asker);
  return {
    kind: 'request',
    asker,
    summary: `${nameOf(store, asker)} asks to run the tool ${tool.name}`,
    call: { method: 'task.submit', input: { tool: tool.name, input } },
    reason,
    shows: [
      { title: 'Tool', text: `${tool.name} (${tool.hash.slice(0, 12)}): ${tool.manifest.description}` },
      { title: 'Input', text: JSON.stringify(input) },
      { title: 'Vault queries', text: queries.join('\n') || 'None.' },
    ],
    always: [{ effect: 'allow', kind: 'task.submit', pattern: tool.name, subject, overrides }],
    fingerprint: taskFingerprint(tool, input),
    held: { operation: 'task.submit', draft: null } satisfies HeldTask,
  };
}

/** Keeps what came of an approved run, which is what every retry gets. */
export function recordTaskOutcome({ approvals }: Core, card: Card, outcome: Draft | NuncioError): void {
  const operation = 'task.submit';
  if (outcome instanceof NuncioError) {
    // An asker would go on retrying a passing fault, though the card is spent.
    const error = PASSING_FAULTS.includes(outcome.code) ? 'tool-failed' : outcome.code;
    const held: HeldTask = { operation, draft: null, error };
    approvals.send(card.id, { type: 'FAIL' }, { held, note: `It failed with ${outcome.code}.` });
  } else
    approvals.send(card.id, { type: 'FINISH' }, { held: { operation, draft: outcome } satisfies HeldTask });
}
