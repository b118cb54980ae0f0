import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Parts } from '../../gate/parts.ts';
import { asNuncioError, NuncioError, invalidInput } from '../../protocol/errors.ts';
import { isLoopbackUrl } from '../../protocol/model.ts';
import { SECOND, MINUTE } from '../../protocol/time.ts';
import { secretsOf } from '../../store/secrets.ts';
import { unlessFailing } from '../../system/unless-failing.ts';
import { announce } from './announcer.ts';

const DESKTOP_QUIET_MS = 30 * SECOND;

/** Starting a program can throw, such as when memory is short. Here that is a rejection. */
async function show(text: string): Promise<void> {
  await promisify(execFile)('notify-send', ['--app-name=Nuncio', 'Nuncio', text], { timeout: 5 * SECOND });
}

export const announceOnDesktop = (core: Pick<Parts, 'events' | 'store'>): (() => void) =>
  announce(core, {
    quietMs: () => DESKTOP_QUIET_MS,
    async send(text) {
      const isOn = unlessFailing(() => core.store.settings.get('notify.desktop')) ?? false;
      // A machine without a desktop has no such program, or nobody to show it to.
      if (isOn) show(text).catch(() => {});
      return isOn;
    },
  });

const SECRET = 'ntfy';
const QUIET_MS = 5 * MINUTE;
/** It doubles with each notice in a row. At its longest it leaves half of a hook's wait. */
const URGENT_QUIET_MS = { first: 10 * SECOND, longest: 2 * MINUTE };
const TIMEOUT_MS = 10 * SECOND;

/** The link opens a page of the console, and carries nothing that signs in or approves. */
async function publish({ store }: Parts, topicUrl: string, body: string, page = 'inbox'): Promise<void> {
  const origin = unlessFailing(() => new URL(store.settings.get('console.publicUrl')).origin);
  const response = await fetch(topicUrl, {
    method: 'POST',
    headers: { title: 'Nuncio', ...(origin && { click: `${origin}/#/${page}` }) },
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

export const announceOnNtfy = (core: Parts): (() => void) =>
  announce(core, {
    quietMs: (isUrgent, streak) =>
      isUrgent ? Math.min(URGENT_QUIET_MS.first * 2 ** streak, URGENT_QUIET_MS.longest) : QUIET_MS,
    async send(text, page) {
      try {
        const topicUrl = await secretsOf(core.home).get(SECRET);
        if (!topicUrl) return false;
        await publish(core, topicUrl, text, page);
      } catch (error) {
        core.log.warn({ code: asNuncioError(error).code }, 'ntfy was not told');
      }
      return true;
    },
  });
