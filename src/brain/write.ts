import { type IncomingMessage, request } from 'node:http';
import * as z from 'zod';
import type { JobInput, JobOutput } from '../protocol/jobs.ts';
import { CHAT_PATH, chatRequest, MODEL_LIMITS, MODEL_SOCKETS } from '../protocol/model.ts';
import { readCapped } from '../system/read-capped.ts';
import { promptFor } from './prompt.ts';

type Written = JobOutput<'brain', 'write'>;

const completion = z.object({ choices: z.array(z.object({ message: z.object({ content: z.string() }) })) });
const modelAnswer = z.strictObject({
  answer: z.string().trim().max(MODEL_LIMITS.outputCharacters),
  citations: z.array(z.int()),
});

function post(socketPath: string, body: string, signal: AbortSignal): Promise<IncomingMessage> {
  const headers = { 'content-type': 'application/json' };
  return new Promise((resolve, reject) => {
    request({ socketPath, path: CHAT_PATH, method: 'POST', headers, agent: false, signal }, resolve)
      .on('error', reject)
      .end(body);
  });
}

function readAnswer(body: string, passages: number): Written {
  try {
    const content = completion.parse(JSON.parse(body)).choices[0]?.message.content ?? '';
    const { answer, citations } = modelAnswer.parse(JSON.parse(content));
    const cited = [...new Set(citations)].filter((number) => number >= 1 && number <= passages);
    if (!answer || cited.length === 0) return { fallback: 'uncited' };
    return { answer, cited: cited.map((number) => number - 1) };
  } catch {
    return { fallback: 'malformed' };
  }
}

/** Asks the model once. Hanging up at the deadline is what makes a server stop its work. */
export async function writeAnswer(input: JobInput<'brain', 'write'>): Promise<Written> {
  const signal = AbortSignal.timeout(input.timeoutMs);
  try {
    const response = await post(MODEL_SOCKETS[input.through], chatRequest(promptFor(input)), signal);
    const body = await readCapped(response, MODEL_LIMITS.responseBytes);
    if (response.statusCode !== 200) return { fallback: 'down' };
    return body === undefined ? { fallback: 'malformed' } : readAnswer(body, input.passages.length);
  } catch {
    return { fallback: signal.aborted ? 'slow' : 'down' };
  }
}
