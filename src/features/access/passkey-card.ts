import { hash } from 'node:crypto';
import type { CardKind } from '../../gate/call.ts';
import type { Parts } from '../../gate/parts.ts';
import { MINUTE } from '../../protocol/time.ts';
import type { BrowserSession, Passkey } from '../../store/sign-ins.ts';
import { isLive } from './http/sessions.ts';

type Held = Omit<Passkey, 'publicKey'> & { publicKey: string };

const LIFETIME_MS = 10 * MINUTE;

/** A browser with nothing to touch asks for its passkey. Only a touch elsewhere, or a terminal, can say yes. */
export function raisePasskeyCard(
  { store, approvals }: Parts,
  browser: BrowserSession,
  passkey: Passkey,
): { card: string; checkCode: string } {
  const held: Held = { ...passkey, publicKey: Buffer.from(passkey.publicKey).toString('base64url') };
  const checkCode = hash('sha256', held.publicKey).slice(0, 12).match(/.{4}/g)!.join(' ');
  for (const card of store.cards.openFor('node'))
    if (card.kind === 'passkey' && (card.held as Held).session === browser.id)
      approvals.withdraw(card, 'That browser has asked again.');
  const { id } = approvals.raise({
    kind: 'passkey',
    asker: 'node',
    summary: `A signed-in browser asks to add a passkey for ${passkey.host}`,
    call: { method: 'passkeys.request', input: { name: passkey.name, host: passkey.host } },
    reason:
      'Whoever holds that passkey can approve anything. Say yes only if you have just made it, and that browser shows the same check code.',
    shows: [
      { title: 'Check code', text: checkCode },
      { title: 'Browser', text: `${browser.name}, signed in as ${browser.id}` },
    ],
    fingerprint: passkey.id,
    deadline: Date.now() + LIFETIME_MS,
    held,
  });
  return { card: id, checkCode };
}

export const passkeyCards = (core: Parts): CardKind => ({
  fingerprint({ held }) {
    const { id, session } = held as Held;
    return isLive(core, session) ? id : undefined;
  },
  onApproved({ held }) {
    const passkey = held as Held;
    core.store.passkeys.add({ ...passkey, publicKey: Buffer.from(passkey.publicKey, 'base64url') });
  },
});
