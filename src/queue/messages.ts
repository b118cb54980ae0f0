import type { z } from 'zod';
import { JOBS, type WorkerRole } from '../protocol/jobs.ts';

/** Where Valkey and the workers find the socket. */
export const QUEUE_SOCKET = '/run/queue/valkey.sock';

/** The most that one call's input, or one message of replies, may take as JSON. */
export const MESSAGE_BYTES = 16 * 1024 * 1024;

/** A job's name is the kind of its calls, and its data is the calls. */
export type JobData = [call: number, input: unknown][];

/**
 * Replies are published, not returned from the job: BullMQ would keep a return value in its event stream.
 * A message is a JSON array of `{call, output}` and `{call, error}`. An output's `attachment` follows an array
 * that holds only its reply.
 */
export function replyChannel(role: WorkerRole): string {
  return `replies:${role}`;
}

export function queueKeys(role: WorkerRole): string {
  return `bull:${role}:*`;
}

/** Tells a worker that its socket leads to a server that other workers share. */
export const EXTERNAL_ARGUMENT = '--external';

/** Holds how many jobs a worker of an external server has done, and lapses soon after the worker is gone. */
export function presenceKey(worker: string): string {
  return `workers:brain:${worker}`;
}

export function schemasOf(role: WorkerRole, kind: string): { input: z.ZodType; output: z.ZodType } {
  const jobs: Record<string, { input: z.ZodType; output: z.ZodType }> = JOBS[role];
  const schemas = jobs[kind];
  if (!schemas) throw new TypeError(`The ${role} has no job of that kind.`);
  return schemas;
}
