import * as z from 'zod';
import { LIMITS } from './limits.ts';

export const CHAT_PATH = '/v1/chat/completions';

/** Where the Brain finds the node's own llama-server, and the bridge to the owner's server. */
export const MODEL_SOCKETS = { model: '/run/model/chat.sock', bridge: '/run/bridge/chat.sock' } as const;

export const MODEL_LIMITS = {
  requestBytes: 256 * 1024,
  responseBytes: 64 * 1024,
  outputTokens: 1024,
  longestTimeoutSeconds: 45,
} as const;

/** Why a node that has a model answered with picked sentences. */
export const fallback = z.enum(['slow', 'down', 'malformed', 'uncited', 'negation', 'no-room', 'over-quota']);
export type Fallback = z.infer<typeof fallback>;

/** Plain text only: a server would fetch the address in an image part. */
export const chatMessages = z
  .array(z.strictObject({ role: z.enum(['system', 'user']), content: z.string() }))
  .max(2);
export type ChatMessages = z.infer<typeof chatMessages>;

const ANSWER_SCHEMA = {
  type: 'object',
  properties: { answer: { type: 'string', maxLength: LIMITS.summaryCharacters } },
  required: ['answer'],
  additionalProperties: false,
};

/** The only request that a model ever gets. It offers no tools. */
export function chatRequest(
  messages: ChatMessages,
  model = '',
  tokens: number = MODEL_LIMITS.outputTokens,
): string {
  return JSON.stringify({
    ...(model && { model }),
    messages,
    stream: false,
    temperature: 0,
    max_tokens: tokens,
    // Ollama and LM Studio let a model think unless told not to, which uses up its tokens and its time.
    reasoning_effort: 'none',
    response_format: {
      type: 'json_schema',
      json_schema: { name: 'answer', strict: true, schema: ANSWER_SCHEMA },
    },
  });
}

export function isLoopbackUrl(text: string): boolean {
  const url = URL.parse(text);
  if (url?.protocol !== 'http:' || url.username || url.password || url.search || url.hash) return false;
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
}
