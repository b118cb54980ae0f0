import { NuncioError, type ErrorCode } from '../protocol/errors.ts';
import { RemoteError } from './client.ts';
import { EXIT, type ExitStatus } from './invocation.ts';
import { complain, printJson, say } from './terminal.ts';

const STATUSES: Partial<Record<ErrorCode, ExitStatus>> = {
  'invalid-input': EXIT.usage,
  'not-running': EXIT.notRunning,
  'not-initialised': EXIT.notRunning,
};

/** Prints why a command did not finish, and returns its exit status. */
export function reportFailure(thrown: unknown, isJson: boolean): ExitStatus {
  const error = thrown instanceof NuncioError ? thrown : new NuncioError('internal', String(thrown));
  const { code, message, hint } = error;
  if (error instanceof RemoteError && error.card) {
    if (isJson) printJson({ outcome: 'pending', request: error.card, card: error.card, message, hint });
    else for (const line of [message, hint ?? '']) say(line);
    return EXIT.waiting;
  }
  if (isJson) printJson({ error: { code, message, hint } });
  else complain(error);
  return STATUSES[code] ?? EXIT.failed;
}
