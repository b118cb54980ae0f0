import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { base32 } from 'multiformats/bases/base32';
import { IN_CONTAINERS } from '../../protocol/containers.ts';
import { NuncioError } from '../../protocol/errors.ts';
import type { Configuration } from '../../protocol/link.ts';
import type { SettingKey } from '../../protocol/settings.ts';
import type { Level } from '../../protocol/terms.ts';
import { bundlePath } from '../../sandbox/programs.ts';
import type { Store } from '../../store/store.ts';
import { checkedName } from './bonds.ts';
import type { Peering } from './parts.ts';
import { savePeer } from './profiles.ts';

/** Null while the page is not served. */
export function guestUrl({ settings, facts }: Store): string | null {
  const listening = facts.get('guestUrl') ?? null;
  const publicUrl = settings.get('guests.publicUrl');
  return listening && (publicUrl ? new URL(publicUrl).origin : listening);
}

/** The page goes with it, so that the Diplomat's sandbox mounts nothing more. */
export function guestConfiguration({ settings, facts }: Store): Configuration['guests'] {
  const listen = settings.get('guests.listen');
  if (!listen) return null;
  const folder = join(dirname(bundlePath('diplomat')), 'guest');
  return {
    listen,
    lastPort: Number(facts.get('guestUrl')?.split(':').at(-1) ?? 0),
    isBehindProxy: settings.get('guests.publicUrl') !== '',
    files: Object.fromEntries(
      readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]),
    ),
  };
}

/** A page on the console's origin could read its sign-in, and the Diplomat is not trusted with that. */
export function checkOwnOrigin({ settings }: Store, key: SettingKey, value: unknown): void {
  if (key !== 'guests.publicUrl' && key !== 'console.publicUrl') return;
  const other = settings.get(key === 'guests.publicUrl' ? 'console.publicUrl' : 'guests.publicUrl');
  // By name, whatever the port, since a passkey holds for a whole host.
  if (value && other && new URL(value as string).hostname === new URL(other).hostname)
    throw new NuncioError(
      'invalid-input',
      "The guests' page and the console must have different host names.",
    );
}

/**
 * Whom a guest's link is for. The bond's id is random, so that it outlives each browser's key, and the rules and the
 * budget with it. Making a new link ends the old key and any older link at once, as the phone may have been lost.
 */
export function guestToInvite(
  core: Peering,
  wanted: string,
  given: Level | undefined,
): { guest: string; peer: string; level: Level; isRenewal: boolean } {
  const { peers, invites } = core.store;
  const page = guestUrl(core.store);
  if (!page)
    throw new NuncioError(
      'unavailable',
      "The guests' page is not served.",
      `Turn it on: nuncio config set guests.listen ${IN_CONTAINERS ? '0.0.0.0' : '127.0.0.1'}:4749`,
    );
  if (!/^https:|^http:\/\/(localhost|127\.[\d.]+|\[::1\])(:|$)/.test(page))
    throw new NuncioError(
      'unavailable',
      `No browser would keep a key for ${page}, as it is not HTTPS.`,
      'Put an HTTPS proxy in front, and name it: nuncio config set guests.publicUrl https://ask.example.org',
    );
  if (given === 'device') throw new NuncioError('invalid-input', 'A guest cannot be one of your devices.');
  const known = peers.named(wanted);
  if (known?.level === 'blocked')
    throw new NuncioError(
      'denied',
      `${known.name} is blocked.`,
      `Lift that first: nuncio peers set ${known.id} friend`,
    );
  const bond = typeof known?.guestKey === 'string' ? known : undefined;
  const guest = bond?.name ?? checkedName(core, wanted);
  const peer = bond?.id ?? base32.baseEncode(crypto.getRandomValues(new Uint8Array(20)));
  for (const older of invites.unused())
    if (older.peer === peer || older.guest?.toLowerCase() === guest.toLowerCase()) invites.cancel(older);
  if (bond) {
    core.approvals.withdrawAll(peer, `${guest} was sent a new link.`);
    savePeer(core, { ...bond, guestKey: '', transport: '' });
  }
  return {
    guest,
    peer,
    level: given ?? (bond?.state === 'bonded' ? bond.level : 'friend'),
    isRenewal: bond !== undefined,
  };
}
