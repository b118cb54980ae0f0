import * as z from 'zod';

/** The closed set of error codes: the same on the wire, in the audit, in JSON output and in tests. */
export const ERROR_MEANINGS = {
  // Frames and envelopes
  'frame-too-large': 'The frame is over the size limit.',
  'frame-truncated': 'The frame ended, or stalled, before its stated length.',
  malformed: 'The message is not in the stated format.',
  'unknown-field': 'The message has a field that its schema lacks.',
  'unknown-intent': 'The intent is not part of the protocol.',
  'unsupported-version': 'The protocol version is not supported.',
  'bad-signature': 'The signature does not match the message.',
  'wrong-recipient': 'The message is addressed to another node.',
  'unknown-key': "The key or connection is not the sender's current one.",
  replay: 'This envelope was received before.',
  'clock-skew': 'The two clocks differ by more than ten minutes.',
  'invalid-path': 'The path is not a plain path inside the vault.',
  'file-too-large': 'The file is over the limit of 4 GiB.',
  'wrong-hash': 'What arrived does not have the SHA-256 that the peer stated.',
  'rate-limited': 'Too many requests in a minute. Retry later.',
  busy: 'The node is busy. Retry shortly.',
  unreachable: 'The peer could not be reached.',
  timeout: 'No reply came in time.',

  // Bonds and decisions
  denied: "The owner's rules do not allow this.",
  'invite-mistyped': 'The invite is incomplete or has a wrong character.',
  'invite-expired': 'The invite has expired.',
  'invite-used': 'The invite has already been used.',
  'invite-unknown': 'The node did not issue this invite.',
  'referral-invalid': 'The referral is mistyped, expired, for other nodes, or not from a bonded peer.',
  paused: 'The node is paused. Retry later.',
  'too-many-cards': 'This asker already has as many cards waiting as it may.',
  'already-decided': 'The card is no longer waiting.',
  expired: 'The card expired before it was answered. Nothing was run.',
  'target-changed': 'What the card showed has changed since. Nothing was run.',
  'assertion-broken': 'The change would break something that the owner asserted.',
  'unknown-peer': 'No bond has that name or id.',

  // The owner and the control socket
  'invalid-input': 'An argument is missing, unknown or out of range.',
  'unknown-method': 'The catalog has no such method.',
  'owner-only': 'Only the owner may do this.',
  'approval-required': 'Nothing has happened yet. A card waits for the owner.',
  'wrong-passphrase': 'The passphrase is wrong.',
  'signed-out': 'This browser is not signed in, or its session has ended.',
  'unknown-token': 'The token is missing, revoked or made for something else.',
  'touch-required': 'This needs a touch of your passkey.',
  'not-found': 'The thing named does not exist.',

  // Tools
  'tool-failed': 'The tool threw an error, or could not be loaded.',
  'tool-timeout': 'The tool ran past its time limit.',
  'tool-out-of-memory': 'The tool ran past its memory limit.',
  'tool-bad-output': "The tool's output is too large, or does not fit its schema.",
  'tool-crashed': "The tool's process ended during the call.",

  // A run's changes
  conflict: "The owner's own changes conflict with the run's. Nothing was applied.",
  'diff-too-large': "The run's changes are too many to review.",
  'forge-refused': 'The forge refused a fetch, a push or a call of its API.',

  // An external queue server
  'queue-not-tls': 'The queue server is not reached over TLS with a verified certificate.',
  'queue-sign-in': 'The queue server refused the user or the password.',
  'queue-persists': 'The queue server writes to disk, or that cannot be checked.',
  'queue-too-open': 'A worker could reach more than its own queue, or that cannot be checked.',

  // The node
  'not-initialised': 'The folder holds no node.',
  'already-initialised': 'The folder already holds a node.',
  'not-running': 'The node is not running.',
  'already-running': 'The node is already running.',
  'unusable-home': "The node's folder, key or store cannot be used.",
  'disk-full': 'The disk is full, or takes no more writes.',
  'unusable-backup': 'The backup is missing, damaged or from a newer version.',
  'unusable-vault': 'The vault folder cannot be used.',
  'unusable-output': 'The file cannot be written there.',
  'not-a-file': 'It is a link, a pipe or a device, not a regular file.',
  'keychain-unavailable': 'The keychain that holds a secret is locked or absent.',
  'listen-failed': 'An address could not be listened on.',
  'sandbox-unavailable': 'A sandbox could not be built.',
  'not-confined': 'A process reached something that its sandbox must hide.',
  'model-failed': 'A search model could not be loaded or run.',
  'index-lost': 'The index was damaged, and is made again from the notes. Retry shortly.',
  unavailable: 'A part of the node is down. Retry shortly.',
  'audit-broken': 'The audit chain does not verify.',
  internal: 'An unexpected fault. The log has the details.',
} as const;

export type ErrorCode = keyof typeof ERROR_MEANINGS;

/** Marked pure so that the console, which needs only the class, does not bundle zod. */
export const errorCode = /* @__PURE__ */ z.enum(
  /* @__PURE__ */ Object.keys(ERROR_MEANINGS) as [ErrorCode, ...ErrorCode[]],
);

export class NuncioError extends Error {
  /** The command line loads the Core as a second bundle, which has its own copy of this class. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    const isCopy = this === NuncioError && value instanceof Error && value.name === 'NuncioError';
    return isCopy || Object.prototype.isPrototypeOf.call(this.prototype, value as object);
  }

  override readonly name = 'NuncioError';
  readonly code: ErrorCode;
  /** What the reader can do about it. */
  readonly hint: string | undefined;

  constructor(code: ErrorCode, message: string = ERROR_MEANINGS[code], hint?: string) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

export const invalidInput = (message: string, hint?: string): NuncioError =>
  new NuncioError('invalid-input', message, hint);

/** `listing` is the command that shows what there is. */
export const noSuch = (thing: string, listing: string): NuncioError =>
  new NuncioError('not-found', `There is no ${thing}.`, `"nuncio ${listing}" lists them.`);

const SQLITE_FULL = 13;
/** What SQLite makes of a quota, a file size limit, or no room for its shared memory. */
const SQLITE_FAILED_WRITES = [778, 4874];

export function isDiskFull(error: unknown): boolean {
  const { code = '', errcode = 0 } = (error ?? {}) as { code?: string; errcode?: number };
  return (
    ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(code) || [SQLITE_FULL, ...SQLITE_FAILED_WRITES].includes(errcode)
  );
}

const SQLITE_CORRUPT = 11;
const SQLITE_NOTADB = 26;

export const isCorruption = (error: unknown): boolean =>
  [SQLITE_CORRUPT, SQLITE_NOTADB].includes(((error as { errcode?: number } | null)?.errcode ?? 0) & 0xff);

export const RESTORE_HINT =
  'Stop the node, move its home aside, and run "nuncio restore FILE" with your newest backup.';

/**
 * An unexpected error's own message may hold paths or text, so it is kept only as the cause.
 * Of a full disk a peer learns only that it should retry.
 */
export function asNuncioError(error: unknown): NuncioError {
  if (error instanceof NuncioError) return error;
  return Object.assign(new NuncioError(isDiskFull(error) ? 'unavailable' : 'internal'), { cause: error });
}

/** For the owner and the owner's agents, who can do something about a full disk. */
export function asLocalError(thrown: unknown): NuncioError {
  const error = asNuncioError(thrown);
  if (isCorruption(error.cause))
    return new NuncioError('unusable-home', "The node's store is damaged.", RESTORE_HINT);
  if (!isDiskFull(error.cause)) return error;
  return new NuncioError(
    'disk-full',
    undefined,
    "Make room on the disk of the node's home, then repeat this.",
  );
}
