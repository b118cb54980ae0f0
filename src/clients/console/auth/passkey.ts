import { startAuthentication, startRegistration } from '@simplewebauthn/browser';
import { NuncioError } from '../../../protocol/errors.ts';

function untouched(): never {
  throw new NuncioError('touch-required', 'The passkey was not touched, so nothing was done.');
}

/** The assertion, as the value of a header. */
export async function touchPasskey(options: unknown): Promise<string> {
  return JSON.stringify(await startAuthentication({ optionsJSON: options as never }).catch(untouched));
}

export async function createPasskey(options: unknown): Promise<Record<string, unknown>> {
  const registration = await startRegistration({ optionsJSON: options as never }).catch((error: Error) => {
    if (error.name !== 'InvalidStateError') return untouched();
    throw new NuncioError('invalid-input', 'This authenticator already holds a passkey for this console.');
  });
  return { ...registration };
}
