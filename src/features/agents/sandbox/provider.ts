import { createSecureContext, type SecureContext } from 'node:tls';
import { type AgentDefinition, INSIDE } from '../../../protocol/agent-sandbox.ts';
import { invalidInput } from '../../../protocol/errors.ts';
import { credentialHostOf } from '../presets.ts';
import { AUTHORITY_VARIABLES, authoritiesFor, certify } from './certificates.ts';
import { Credential } from './credential.ts';
import { type Destination, destinationOf } from './hosts.ts';

/** The one host whose traffic the proxy reads. */
export interface Provider {
  destination: Destination;
  credential: Credential;
  /** What the proxy shows the agent. */
  identity: { cert: string; key: string };
  /** What the proxy expects of the real host. */
  trust: SecureContext;
}

interface Provision {
  provider?: Provider;
  env: Record<string, string>;
  files: Record<string, string>;
}

/** What the proxy and the sandbox each get of an agent's stored key. */
export async function provide(agent: AgentDefinition, key: string | undefined): Promise<Provision> {
  const { name, credentialVariable, credentialIn, hosts } = agent;
  if (!key || !credentialVariable) return { env: {}, files: {} };
  if (credentialIn === 'sandbox') return { env: { [credentialVariable]: key }, files: {} };
  const credential = new Credential(key);
  const env = { [credentialVariable]: credential.standIn };
  const destination = destinationOf(credentialHostOf(agent) ?? '');
  if (!destination && hosts.length === 0) return { env, files: {} };
  if (!destination) {
    const hint = `Name it: nuncio agents add ${name} --credential-host HOST`;
    throw invalidInput(`It is not clear which of its hosts the credential of ${name} is for.`, hint);
  }
  const { authority, ...identity } = await certify(destination.host);
  const authorities = await authoritiesFor(agent.env);
  return {
    provider: { destination, credential, identity, trust: createSecureContext({ ca: authorities }) },
    env: { ...env, ...Object.fromEntries(AUTHORITY_VARIABLES.map((each) => [each, INSIDE.authorities])) },
    files: { [INSIDE.authorities]: `${[authority, ...authorities].join('\n')}\n` },
  };
}
