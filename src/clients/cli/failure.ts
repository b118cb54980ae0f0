import { asLocalError, isDiskFull, NuncioError, type ErrorCode } from '../../protocol/errors.ts';
import { RemoteError } from '../../system/control-client.ts';
import { EXIT, type ExitStatus } from './invocation.ts';
import { complain, printJson, say } from './terminal.ts';

const STATUSES: Partial<Record<ErrorCode, ExitStatus>> = {
  'invalid-input': EXIT.usage,
  'not-running': EXIT.notRunning,
  'not-initialised': EXIT.notRunning,
};

/** A fault of the command line itself is in no log, so its own words are shown. */
export function explained(thrown: unknown): NuncioError {
  return thrown instanceof NuncioError || isDiskFull(thrown)
    ? asLocalError(thrown)
    : new NuncioError('internal', String(thrown));
}

/** Prints why a command did not finish, and returns its exit status. */
export function reportFailure(thrown: unknown, isJson: boolean): ExitStatus {
  const error = explained(thrown);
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
