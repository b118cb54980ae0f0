import { DAY, MINUTE } from './time.ts';

/** Limits on messages. docs/limits.md explains each. */
export const LIMITS = {
  requestBytes: 64 * 1024,
  strangerRequestBytes: 16 * 1024,
  replyBytes: 2 * 1024 * 1024,
  questionCharacters: 1000,
  summaryCharacters: 400,
  snippetCharacters: 1200,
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
  requestsInFlightPerPeer: 64,
  cardsPerAsker: 20,
  agentRules: 1000,
  cardLifetimeMs: 7 * DAY,
  clockSkewMs: 10 * MINUTE,
  inviteLifetimeMs: 7 * DAY,
} as const;
