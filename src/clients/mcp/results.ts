import type { CallToolResult } from '@modelcontextprotocol/server';
import { asNuncioError, type ErrorCode } from '../../protocol/errors.ts';

const STOP = 'Tell the owner what you needed and why. Do not look for another way round.';
const LATER = 'Try again in a minute. If it lasts, tell the owner.';

const NEXT_STEPS: Partial<Record<ErrorCode, string>> = {
  'invalid-input': "Correct the arguments to fit the tool's schema, and call it again.",
  'unknown-method': 'List the tools, and call one of them.',
  'unknown-peer': "Ask the owner for the peer's name.",
  'not-found': 'Check the name or id, or ask the owner for it.',
  'not-running': 'Ask the owner to start the node with "nuncio up --detach", then call again.',
  'too-many-cards': 'Wait until the owner has answered your earlier cards; "inbox" lists them.',
  'rate-limited': LATER,
  busy: LATER,
  timeout: LATER,
  unreachable: LATER,
  unavailable: LATER,
};

const howToWait = (request: unknown): string =>
  `Call "wait" with ${JSON.stringify({ request, timeout: 50 })}, and again while it is pending. Do not look for another way round.`;

const toolResult = (value: Record<string, unknown>, isError: boolean): CallToolResult => ({
  content: [{ type: 'text', text: JSON.stringify(value) }],
  structuredContent: value,
  isError,
});

export function resultOf(output: Record<string, unknown>): CallToolResult {
  const { outcome, request } = output;
  if (outcome === 'pending' || outcome === 'queued')
    return toolResult({ ...output, next: howToWait(request) }, false);
  if (outcome === 'denied' || outcome === 'expired') return toolResult({ ...output, next: STOP }, true);
  return toolResult(output, false);
}

export function refusalOf(thrown: unknown): CallToolResult {
  const { code, message, hint, card } = asNuncioError(thrown) as ReturnType<typeof asNuncioError> & {
    card?: string;
  };
  if (!card) return toolResult({ error: { code, message, hint }, next: NEXT_STEPS[code] ?? STOP }, true);
  const next = `Tell the owner to run "nuncio approve ${card}". ${howToWait(card)}`;
  return toolResult({ outcome: 'pending', request: card, card, message, next }, false);
}
