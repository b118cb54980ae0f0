import { OWNER } from '../../../gate/principal.ts';
import { findMethod } from '../../../protocol/catalog/catalog.ts';
import { SECOND } from '../../../protocol/time.ts';
import { unlessFailing } from '../../../system/unless-failing.ts';
import type { Access, Exchange } from './exchange.ts';
import { isLive, requireSession } from './sessions.ts';

const LOOK_EVERY_MS = SECOND / 2;
const HEARTBEAT_MS = 20 * SECOND;
const STIRRING_EVENTS = ['run', 'reply', 'greeted'] as const;

const LATEST_RECORDS = 50;

/** `traffic` is what others do, which may never end, so a page follows it at its own pace. */
type News = 'change' | 'traffic' | undefined;

/** Returns a function that says whether anything on a page may have changed since it was last called. */
function watchForChanges({ store, running, faults }: Access): () => News {
  const snapshot = (): string =>
    JSON.stringify([store.documents.progress(), running?.processes.list(), faults.current]);
  let [sequence, seen] = [store.audit.head().sequence, snapshot()];
  return () => {
    const before = seen;
    // A refused read leaves a record. If that counted, the page would read again for ever.
    const records = [...store.audit.search({ after: sequence }, true).take(LATEST_RECORDS)].filter(
      (record) => record && (record.kind !== 'act' || !findMethod(record.intent)?.isRead),
    );
    [sequence, seen] = [store.audit.head().sequence, snapshot()];
    if (seen !== before || records.some((record) => record?.actor === OWNER.id)) return 'change';
    return records.length > 0 ? 'traffic' : undefined;
  };
}

/** Lines of JSON that say when to read again. They carry no content. */
export function streamEvents(exchange: Exchange): void {
  const { core, response } = exchange;
  const { id } = requireSession(exchange);
  const latestNews = watchForChanges(core);
  let isStirred = false;
  let earlier: News;

  // A reader that has stopped gets nothing more to pile up.
  const send = (event: object): void => {
    if (!response.writableEnded && !response.writableNeedDrain) response.write(`${JSON.stringify(event)}\n`);
  };
  const onCard = (card: string): void => {
    const { state, repeats = 0 } = unlessFailing(() => core.store.cards.get(card)) ?? {};
    send(state === 'pending' && repeats > 0 ? { type: 'traffic' } : { type: 'card', id: card });
  };
  const stir = (): void => void (isStirred = true);
  const onSignedOut = (ended: string): void => {
    if (ended === id) response.end();
  };
  const look = (): void => {
    if (!core.running || !isLive(core, id)) return void response.end();
    const found = latestNews();
    const news = isStirred ? 'change' : found;
    // An act's record comes before its effect, so each change is told once more.
    const type = earlier === 'change' ? earlier : (news ?? earlier);
    if (type) send({ type });
    [isStirred, earlier] = [false, news];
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
