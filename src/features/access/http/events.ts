import { findMethod } from '../../../protocol/catalog/catalog.ts';
import { SECOND } from '../../../protocol/time.ts';
import type { Access, Exchange } from './exchange.ts';
import { isLive, requireSession } from './sessions.ts';

const LOOK_EVERY_MS = SECOND / 2;
const HEARTBEAT_MS = 20 * SECOND;
const STIRRING_EVENTS = ['run', 'reply', 'greeted'] as const;

/** Returns a function that says whether anything on a page may have changed since it was last called. */
function watchForChanges({ store, running, faults }: Access): () => boolean {
  const snapshot = (): string =>
    JSON.stringify([store.documents.progress(), running?.processes.list(), faults.current]);
  let [sequence, seen] = [store.audit.head().sequence, snapshot()];
  return () => {
    const before = seen;
    // A refused read leaves a record. If that counted, the page would read again for ever.
    const hasRecords = store.audit
      .find({ after: sequence, last: 20 })
      .some(({ kind, intent }) => kind !== 'act' || !findMethod(intent)?.isRead);
    [sequence, seen] = [store.audit.head().sequence, snapshot()];
    return hasRecords || seen !== before;
  };
}

/** Lines of JSON that say when to read again. They carry no content. */
export function streamEvents(exchange: Exchange): void {
  const { core, response } = exchange;
  const { id } = requireSession(exchange);
  const hasChanged = watchForChanges(core);
  let [isStirred, hadChanged] = [false, false];

  // A reader that has stopped gets nothing more to pile up.
  const send = (event: object): void => {
    if (!response.writableEnded && !response.writableNeedDrain) response.write(`${JSON.stringify(event)}\n`);
  };
  const onCard = (card: string): void => send({ type: 'card', id: card });
  const stir = (): void => void (isStirred = true);
  const onSignedOut = (ended: string): void => {
    if (ended === id) response.end();
  };
  const look = (): void => {
    if (!core.running || !isLive(core, id)) return void response.end();
    const isChanged = hasChanged() || isStirred;
    // An act's record comes before its effect, so each change is told once more.
    if (isChanged || hadChanged) send({ type: 'change' });
    [isStirred, hadChanged] = [false, isChanged];
    return undefined;
  };
  const lookOrHangUp = (): void => {
    try {
      look();
    } catch (error) {
      core.log.error({ err: error }, 'the console could not look for changes');
      response.destroy();
    }
  };

  const timers = [
    setInterval(lookOrHangUp, LOOK_EVERY_MS),
    setInterval(send, HEARTBEAT_MS, { type: 'heartbeat' }),
  ];
  core.events.on('card', onCard).on('signed-out', onSignedOut);
  for (const event of STIRRING_EVENTS) core.events.on(event, stir);
  response.on('close', () => {
    for (const timer of timers) clearInterval(timer);
    core.events.off('card', onCard).off('signed-out', onSignedOut);
    for (const event of STIRRING_EVENTS) core.events.off(event, stir);
  });
  response.writeHead(200, { 'content-type': 'application/x-ndjson', 'x-accel-buffering': 'no' });
  send({ type: 'heartbeat' });
}
