import type { Parts } from '../../gate/parts.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { secretsOf } from '../../store/secrets.ts';
import type { Trigger } from '../../store/triggers.ts';

type Needs = Pick<Parts, 'home'>;

const currentName = (trigger: string): string => `trigger ${trigger}`;
const formerName = (trigger: string): string => `former trigger ${trigger}`;

export async function secretsFor(
  { home }: Needs,
  { name, secretSetAt, overlapUntil }: Trigger,
): Promise<string[]> {
  const names =
    secretSetAt === null
      ? []
      : [currentName(name), ...((overlapUntil ?? 0) > Date.now() ? [formerName(name)] : [])];
  return (await Promise.all(names.map((each) => secretsOf(home).get(each)))).filter(
    (secret) => secret !== undefined,
  );
}

export async function storeSecret(
  { home }: Needs,
  { name, definition }: Trigger,
  secret: string,
  keepsFormer: boolean,
): Promise<void> {
  if (definition.source === 'standard' && !/^(whsec_)?[A-Za-z0-9+/]{16,}={0,2}$/.test(secret)) {
    throw new NuncioError(
      'invalid-input',
      'A Standard Webhooks secret is whsec_ and then base64, as its sender shows it.',
    );
  }
  const secrets = secretsOf(home);
  const former = keepsFormer ? await secrets.get(currentName(name)) : undefined;
  await (former === undefined ? secrets.remove(formerName(name)) : secrets.set(formerName(name), former));
  await secrets.set(currentName(name), secret);
}

export async function removeSecrets({ home }: Needs, name: string): Promise<void> {
  for (const each of [currentName(name), formerName(name)]) await secretsOf(home).remove(each);
}
