import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Parts } from '../../gate/parts.ts';
import { asNuncioError, NuncioError, invalidInput } from '../../protocol/errors.ts';
import { isLoopbackUrl } from '../../protocol/model.ts';
import { SECOND, MINUTE } from '../../protocol/time.ts';
import { secretsOf } from '../../store/secrets.ts';

const DESKTOP_QUIET_MS = 30 * SECOND;

/** A lock screen may show it, and other programs can listen, so it says nothing of the card. */
const MESSAGE = ['--app-name=Nuncio', 'Nuncio', 'Something waits for you.'];

/** Starting a program can throw, such as when memory is short. Here that is a rejection. */
async function show(): Promise<void> {
  await promisify(execFile)('notify-send', MESSAGE, { timeout: 5 * SECOND });
}

/** Cards that come in the quiet after a notification share the next one. Returns how to stop. */
export function notifyOfCards({ events, store }: Pick<Parts, 'events' | 'store'>): () => void {
  const known = new Set(store.cards.inState('pending').map((card) => card.id));
  const unannounced = new Set<string>();
  let quiet: NodeJS.Timeout | undefined;

  function announce(): void {
    const isDue = unannounced.size > 0 && store.settings.get('notify.desktop');
    unannounced.clear();
    quiet = isDue ? setTimeout(announce, DESKTOP_QUIET_MS) : undefined;
    // A machine without a desktop has no such program, or nobody to show it to.
    if (isDue) show().catch(() => {});
  }

  function onCard(id: string): void {
    if (store.cards.get(id)?.state !== 'pending') {
      known.delete(id);
      unannounced.delete(id);
    } else if (!known.has(id)) {
      known.add(id);
      unannounced.add(id);
      if (!quiet) announce();
    }
  }

  events.on('card', onCard);
  return () => {
    events.off('card', onCard);
    clearTimeout(quiet);
  };
}

const SECRET = 'ntfy';
const QUIET_MS = 5 * MINUTE;
const TIMEOUT_MS = 10 * SECOND;

/** The link opens the inbox, and carries nothing that signs in or approves. */
async function publish({ store }: Parts, topicUrl: string, body: string): Promise<void> {
  const origin = URL.parse(store.settings.get('console.publicUrl'))?.origin;
  const response = await fetch(topicUrl, {
    method: 'POST',
    headers: { title: 'Nuncio', ...(origin && { click: `${origin}/#/inbox` }) },
    body,
    redirect: 'error',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new NuncioError('unreachable', 'The ntfy server could not be reached.');
  });
  await response.body?.cancel();
  if (!response.ok) throw new NuncioError('unreachable', `The ntfy server answered with ${response.status}.`);
}

export async function startNotifying(core: Parts, topicUrl: string): Promise<void> {
  const url = URL.parse(topicUrl);
  if (
    !url ||
    url.username ||
    url.pathname === '/' ||
    (url.protocol !== 'https:' && !isLoopbackUrl(url.origin))
  )
    throw invalidInput(
      "Give the topic's https address, such as https://ntfy.example.org/a-long-random-name.",
      'An access token goes in its "auth" parameter.',
    );
  await publish(core, url.href, 'Notifications are on.');
  await secretsOf(core.home).set(SECRET, url.href);
}

export const stopNotifying = ({ home }: Parts): Promise<void> => secretsOf(home).remove(SECRET);

export const isNotifying = async ({ home }: Parts): Promise<boolean> =>
  (await secretsOf(home).get(SECRET)) !== undefined;

/** Cards that come in the quiet time after a notification share one at its end, if they still wait. Returns how to stop. */
export function announceOnNtfy(core: Parts): () => void {
  const waiting = (): string[] => core.approvals.pending().map(({ id }) => id);
  let told = new Set(waiting());
  let timer: NodeJS.Timeout | undefined;
  let quietUntil = 0;

  async function tell(): Promise<void> {
    timer = undefined;
    const before = told;
    told = new Set(waiting());
    if (told.isSubsetOf(before)) return;
    quietUntil = Date.now() + QUIET_MS;
    const topicUrl = await secretsOf(core.home).get(SECRET);
    if (topicUrl) await publish(core, topicUrl, 'Something waits for you.');
    else quietUntil = 0;
  }
  const warn = (error: unknown): void =>
    core.log.warn({ code: asNuncioError(error).code }, 'ntfy was not told');
  const onCard = (): void => {
    timer ??= setTimeout(() => void tell().catch(warn), Math.max(0, quietUntil - Date.now()));
  };

  core.events.on('card', onCard);
  return () => {
    core.events.off('card', onCard);
    clearTimeout(timer);
  };
}
