import { Queue } from 'bullmq';
import { Redis, type RedisOptions } from 'ioredis';
import { NuncioError } from '../protocol/errors.ts';
import type { WorkerRole } from '../protocol/jobs.ts';
import { socketAddress } from '../system/socket-path.ts';
import { type JobData, queueKeys, replyChannel } from './messages.ts';

const PULSE_MS = 250;
/** Counted in pulses, not in time, so that a pause of the Core is not taken for one of Valkey. */
const SILENT_PULSES = 5;

type QueueAddress = { role: WorkerRole } & (
  | { socket: string; password: string }
  | { external: RedisOptions }
);

/** Names the process to restart. */
export type OnFault = (culprit: 'server' | 'worker', reason: string) => void;

export interface QueueListener {
  onReplies(message: Buffer): void;
  onFault: OnFault;
  isWaiting(): boolean;
}

export type AddJob = (kind: string, data: JobData) => Promise<unknown>;

/** The Core's connection to one queue, for one run of its worker. It never reconnects, and ends with `signal`. */
export async function openConnection(
  address: QueueAddress,
  listener: QueueListener,
  signal: AbortSignal,
): Promise<AddJob> {
  const { role } = address;
  signal.throwIfAborted();
  const [commands, subscriber] = [client(address, listener, signal), client(address, listener, signal)];
  subscriber.on('messageBuffer', (_channel: Buffer, message: Buffer) => listener.onReplies(message));
  watchPulse(commands, listener, signal);
  try {
    await Promise.all([commands.connect(), subscriber.connect()]);
    await subscriber.subscribe(replyChannel(role));
    // The last worker's calls have been refused, so what it left is of no use.
    const leftovers = await commands.keysBuffer(queueKeys(role));
    if (leftovers.length > 0) await commands.del(leftovers);
    const queue = new Queue<JobData>(role, {
      connection: commands,
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
      streams: { events: { maxLen: 10 } },
    });
    // The client's own `close` event reports the loss.
    queue.on('error', () => {});
    await queue.waitUntilReady();
    return (kind, data) => queue.add(kind, data);
  } catch (cause) {
    throw Object.assign(new NuncioError('unavailable', `The ${role}'s queue could not be opened.`), {
      cause,
    });
  }
}

function client(address: QueueAddress, listener: QueueListener, signal: AbortSignal): Redis {
  const redis = new Redis({
    ...('external' in address
      ? address.external
      : { path: socketAddress(address.socket), username: 'core', password: address.password }),
    lazyConnect: true,
    enableOfflineQueue: false,
    disableClientInfo: true,
    disconnectTimeout: 0,
    retryStrategy: null,
  });
  redis.on('error', () => {});
  redis.on('close', () => signal.aborted || listener.onFault('worker', 'the connection to Valkey closed'));
  signal.addEventListener('abort', () => redis.disconnect());
  return redis;
}

/** A Valkey that is frozen, or stuck in a script, keeps its socket open. */
function watchPulse(redis: Redis, listener: QueueListener, signal: AbortSignal): void {
  let silentPulses = 0;
  const timer = setInterval(() => {
    if (silentPulses >= SILENT_PULSES) listener.onFault('server', 'Valkey does not answer');
    else if (silentPulses > 0) silentPulses += 1;
    else if (listener.isWaiting()) {
      silentPulses = 1;
      redis.ping().then(
        () => (silentPulses = 0),
        () => {},
      );
    }
  }, PULSE_MS);
  signal.addEventListener('abort', () => clearInterval(timer));
}
