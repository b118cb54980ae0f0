import { X509Certificate } from 'node:crypto';
import { join } from 'shlex';
import { liveSessions } from '../features/access/http/sessions.ts';
import { tokensOf } from '../features/access/tokens.ts';
import { checkedVariables } from '../features/agents/methods.ts';
import { agentNamed, agentNames } from '../features/agents/presets.ts';
import { checkedMount } from '../features/agents/sandbox/program.ts';
import type { Input } from '../protocol/catalog/catalog.ts';
import type { Described, Target } from '../protocol/catalog/method.ts';
import { NuncioError } from '../protocol/errors.ts';
import type { Core } from './core.ts';

const ONLY_CERTIFICATES = /^(\s*-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----)+\s*$/;

function describeAgent(core: Core, input: Input<'agents.add'>): Described {
  checkedVariables(core, input);
  const now = agentNames(core).includes(input.name) ? agentNamed(core, input.name) : undefined;
  const folders = (input.mount ?? []).map((folder) => checkedMount(core, folder));
  const lines = now
    ? [
        `${now.name} runs ${join(now.command)}, and reaches ${now.hosts.join(', ') || 'no host'}.`,
        'It gets its stored credential, whatever its command and hosts become.',
      ]
    : [`There is no agent ${input.name}.`];
  return { shown: [...lines, ...folders.map((folder) => `It would read ${folder}.`)].join('\n'), bound: now };
}

/** A private key beside the certificates would otherwise be kept on the card. */
function certificatesIn(text: string): X509Certificate[] {
  try {
    if (ONLY_CERTIFICATES.test(text))
      return text.match(/-----BEGIN[^]+?END CERTIFICATE-----/g)!.map((each) => new X509Certificate(each));
  } catch {}
  throw new NuncioError('invalid-input', 'The authority must be PEM certificates, and nothing else.');
}

/** The targets of the acts that let someone or something in. A missing one is told to the owner, not to the agent. */
export const ACCESS_TARGETS = {
  referral: ({ store }, { peer, to }: Input<'refer'>) => {
    const [subject, target] = [store.peers.resolve(peer), store.peers.resolve(to)];
    return {
      shown: `You would vouch for ${subject.name} (${subject.id}) to ${target.name} (${target.id}).`,
      bound: [subject, target].map(({ state, level, since }) => [state, level, since]),
    };
  },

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

  token: (core, { name }: { name: string }) => {
    const token = tokensOf(core).find((each) => each.name === name);
    return {
      shown: token ? `The token ${name} has the scope ${token.scope}.` : `There is no token ${name}.`,
      bound: token?.created,
    };
  },

  agent: describeAgent,

  'queue-server': (_core, { authority }: Input<'queue.use'>) => ({
    shown: (authority === undefined ? [] : certificatesIn(authority))
      .map(({ subject, fingerprint256 }) => `It would trust ${subject} (SHA-256 ${fingerprint256}).`)
      .join('\n'),
  }),
} satisfies Partial<Record<Target, (core: Core, input: never) => Described>>;
