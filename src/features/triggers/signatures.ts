import { createHmac, timingSafeEqual } from 'node:crypto';
import { SECOND } from '../../protocol/time.ts';
import { TRIGGER_LIMITS, type TriggerDefinition } from '../../protocol/triggers.ts';
import type { SignedRequest } from '../../store/triggers.ts';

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
