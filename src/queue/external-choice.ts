import type { Home } from '../protocol/home.ts';
import { secretsOf } from '../store/secrets.ts';
import { checkServer } from './external-checks.ts';
import { connectTo, type ExternalServer, externalServer, type ServerChoice } from './external-server.ts';
import { NuncioError } from '../protocol/errors.ts';

const SECRET = 'queue';

/** Keeps the choice only if the server passes every check. */
export async function chooseServer(home: Home, choice: ServerChoice): Promise<void> {
  using redis = await connectTo(externalServer(choice));
  await checkServer(redis).catch((error: unknown) => {
    if (error instanceof NuncioError) throw error;
    throw new NuncioError('unreachable', 'The queue server stopped answering.');
  });
  await secretsOf(home).set(SECRET, JSON.stringify(choice));
}

export const forgetServer = (home: Home): Promise<void> => secretsOf(home).remove(SECRET);

export async function chosenServer(home: Home): Promise<ExternalServer | undefined> {
  const stored = await secretsOf(home).get(SECRET);
  return stored === undefined ? undefined : externalServer(JSON.parse(stored) as ServerChoice);
}
