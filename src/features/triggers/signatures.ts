import { createHmac, timingSafeEqual } from 'node:crypto';
import type { Parts } from '../../gate/parts.ts';
import { invalidInput } from '../../protocol/errors.ts';
import { SECOND } from '../../protocol/time.ts';
import { TRIGGER_LIMITS, type TriggerDefinition } from '../../protocol/triggers.ts';
import { secretsOf } from '../../store/secrets.ts';
import type { SignedRequest } from '../../store/delivery-bodies.ts';
import type { Trigger } from '../../store/triggers.ts';

type Needs = Pick<Parts, 'home'>;

const currentName = (trigger: string): string => `trigger ${trigger}`;
const formerName = (trigger: string): string => `former trigger ${trigger}`;

export async function secretsFor(
  { home }: Needs,
  { name, secretSetAt, overlapUntil }: Trigger,
): Promise<string[]> {
  if (secretSetAt === null) return [];
  const names = [currentName(name), ...((overlapUntil ?? 0) > Date.now() ? [formerName(name)] : [])];
  const secrets = await Promise.all(names.map((each) => secretsOf(home).get(each)));
  return secrets.filter((secret) => secret !== undefined);
}

export async function storeSecret(
  { home }: Needs,
  { name, definition }: Trigger,
  secret: string,
  keepsFormer: boolean,
): Promise<void> {
  if (definition.source === 'standard' && !/^(whsec_)?[A-Za-z0-9+/]{16,}={0,2}$/.test(secret)) {
    throw invalidInput('A Standard Webhooks secret is whsec_ and then base64, as its sender shows it.');
  }
  const secrets = secretsOf(home);
  const former = keepsFormer ? await secrets.get(currentName(name)) : undefined;
  await (former === undefined ? secrets.remove(formerName(name)) : secrets.set(formerName(name), former));
  await secrets.set(currentName(name), secret);
}

export async function removeSecrets({ home }: Needs, name: string): Promise<void> {
  for (const each of [currentName(name), formerName(name)]) await secretsOf(home).remove(each);
}

type Source = TriggerDefinition['source'];

const SIGNATURE_HEADERS: Record<Source, string> = {
  github: 'x-hub-signature-256',
  bitbucket: 'x-hub-signature',
  standard: 'webhook-signature',
};

function isSame(given: string, expected: string): boolean {
  const [one, other] = [Buffer.from(given), Buffer.from(expected)];
  return one.length === other.length && timingSafeEqual(one, other);
}

function expectedSignature(source: Source, secret: string, { headers, body }: SignedRequest): string {
  if (source !== 'standard') return `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
  const key = Buffer.from(secret.replace(/^whsec_/, ''), 'base64');
  return `v1,${createHmac('sha256', key).update(`${headers['webhook-id']}.${headers['webhook-timestamp']}.`).update(body).digest('base64')}`;
}

/** Why the request is not to be believed, if it is not. It looks at the raw bytes, and parses nothing. */
export function signatureFault(
  source: Source,
  secrets: string[],
  request: SignedRequest,
  receivedAt: number,
): string | undefined {
  const header = request.headers[SIGNATURE_HEADERS[source]];
  if (secrets.length === 0) return 'The trigger has no secret yet.';
  if (!header) return `It has no ${SIGNATURE_HEADERS[source]} header. Set the secret at the sender.`;
  if (source === 'standard' && !request.headers['webhook-id']) return 'It has no webhook-id header.';
  const expected = secrets.map((secret) => expectedSignature(source, secret, request));
  if (!header.split(' ').some((given) => expected.some((each) => isSame(given, each))))
    return 'Its signature does not match. The two secrets differ.';
  const age = Math.abs(receivedAt - Number(request.headers['webhook-timestamp']) * SECOND);
  return source !== 'standard' || age <= TRIGGER_LIMITS.timestampToleranceMs
    ? undefined
    : 'Its timestamp is more than five minutes off.';
}
