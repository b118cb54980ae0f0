import { DAY, MINUTE } from './time.ts';

/** Limits on messages. docs/reference/limits.md explains each. */
export const LIMITS = {
  requestBytes: 64 * 1024,
  strangerRequestBytes: 16 * 1024,
  replyBytes: 2 * 1024 * 1024,
  questionCharacters: 1000,
  summaryCharacters: 400,
  /** A quoted passage, or an answer that is a list or a section. */
  wholeCharacters: 1200,
  headingCharacters: 200,
  fileBytes: 4 * 1024 ** 3,
  chunkBytes: 1024 * 1024,
  chunksInFlightPerPeer: 4,
  pathCharacters: 1024,
  nameCharacters: 40,
  keysPerNode: 64,
  addressesPerPeer: 12,
  announcedAddresses: 4,
  relays: 2,
  addressesPerRelay: 3,
  documentsPerPage: 500,
  passagesPerStretch: 40,
  documentsPreviewed: 1000,
  requestsInFlightPerPeer: 64,
  cardsPerAsker: 20,
  cardsApprovedAtOnce: 100,
  passedQuestionsPerAsker: 3,
  knockCards: { unreferred: 10, referred: 10, perReferrer: 3 },
  workBits: { least: 16, most: 22, accepted: 24 },
  challengeLifetimeMs: 10 * MINUTE,
  referralLifetimeMs: 7 * DAY,
  agentRules: 1000,
  cardLifetimeMs: 7 * DAY,
  clockSkewMs: 10 * MINUTE,
  inviteLifetimeMs: 7 * DAY,
} as const;

export const RPC_LINE_BYTES = 4 * 1024 * 1024;

/** Limits on an agent's tool call, which has to fit in a line of the control socket. */
export const TOOL_CALL_LIMITS = {
  bytes: 4_000_000,
  actions: 1000,
  editsPerFile: 200,
  commandCharacters: 100_000,
} as const;
