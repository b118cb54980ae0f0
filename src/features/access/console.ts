import type { Handlers } from '../../gate/call.ts';
import { running } from '../../gate/parts.ts';
import type { CONSOLE_METHODS } from '../../protocol/catalog/console.ts';
import type { Targets } from '../../protocol/catalog/method.ts';
import { NuncioError, invalidInput, noSuch } from '../../protocol/errors.ts';
import type { BrowserSession, Passkey } from '../../store/sign-ins.ts';
import type { Access } from './http/exchange.ts';
import { checkEnrolment } from './http/passkeys.ts';
import { issuePairing, endSession, isLive, liveSessions } from './http/sessions.ts';
import { startNotifying, stopNotifying, isNotifying } from './notifications.ts';
import { raisePasskeyCard } from './passkey-card.ts';

type PasskeyView = Pick<Passkey, 'id' | 'name' | 'host' | 'created'>;
const viewOfPasskey = ({ id, name, host, created }: Passkey): PasskeyView => ({ id, name, host, created });

function enrolling(browser: BrowserSession | undefined): BrowserSession {
  if (!browser) throw invalidInput("A passkey is enrolled on the console's Devices page.");
  return browser;
}

export const consoleHandlers: Handlers<Access, typeof CONSOLE_METHODS> = {
  pair(core) {
    if (!running(core).consoleServer.url)
      throw new NuncioError(
        'unavailable',
        'The console is off.',
        'Turn it on with "nuncio config set console.listen 127.0.0.1:0".',
      );
    return issuePairing(core);
  },

  'devices.list': (core, _input, { browser }) => ({
    devices: liveSessions(core).map(({ id, name, origin, openedWith, created, expires }) => ({
      id,
      name,
      origin,
      openedWith,
      created,
      expires,
      isCurrent: id === browser?.id,
    })),
  }),

  'devices.revoke'(core, { id }) {
    if (!isLive(core, id)) throw noSuch(`device ${id}`, 'devices');
    endSession(core, id);
    // The device may have made or seen one, and would come back by it.
    core.store.tickets.dropAll('pairing');
    return {};
  },

  'passkeys.list': ({ store }) => ({ passkeys: store.passkeys.all().map(viewOfPasskey) }),

  async 'passkeys.add'(core, { name, registration }, { browser }) {
    const spend = await checkEnrolment(enrolling(browser), name, registration);
    return () => {
      const passkey = spend(core);
      core.store.passkeys.add(passkey);
      return { passkey: viewOfPasskey(passkey) };
    };
  },

  async 'passkeys.request'(core, { name, registration }, { browser }) {
    const spend = await checkEnrolment(enrolling(browser), name, registration);
    return () => raisePasskeyCard(core, browser!, spend(core));
  },

  'passkeys.remove'({ store }, { id }) {
    if (!store.passkeys.remove(id)) throw noSuch(`passkey ${id}`, 'passkeys');
    return { remaining: store.passkeys.all().length };
  },

  'ntfy.status': async (core) => ({ isOn: await isNotifying(core) }),

  async 'ntfy.on'(core, { topicUrl }) {
    await startNotifying(core, topicUrl);
    return { isOn: true };
  },

  async 'ntfy.off'(core) {
    await stopNotifying(core);
    return { isOn: false };
  },
};

export const consoleTargets = {
  pairing: ({ store }) => ({
    shown: `You would get a link to ${store.settings.get('console.publicUrl') || 'the console'}. Whoever opens it can act as you, so give it to no agent.`,
  }),

  browser: (core, { id }: { id: string }) => {
    const session = liveSessions(core).find((each) => each.id === id);
    return {
      shown: session ? `${session.name} is signed in at ${session.origin}.` : `There is no device ${id}.`,
    };
  },

  passkey: ({ store }, { id }: { id: string }) => {
    const passkeys = store.passkeys.all();
    const passkey = passkeys.find((each) => each.id === id);
    if (!passkey) return { shown: `There is no passkey ${id}.` };
    const ifLast = passkeys.length === 1 ? ' Without it, a browser approves without a touch.' : '';
    return { shown: `${passkey.name} is a passkey for ${passkey.host}.${ifLast}` };
  },
} satisfies Targets<Access>;
