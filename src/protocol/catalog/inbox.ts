import * as z from 'zod';
import { card } from '../cards.ts';
import { errorCode } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { rule } from '../rules.ts';
import { command, duration, method, ownersRead } from './method.ts';

const id = z.string().min(1).max(40).describe("The card's id.");

export const INBOX_METHODS = {
  inbox: method({
    description: 'List the cards that wait for the owner. An agent sees only its own.',
    agents: 'allowed',
    isRead: true,
    worksOffline: true,
    input: { all: z.boolean().optional().describe('The latest 100 cards, answered and expired ones too.') },
    output: z.object({ items: z.array(card) }),
    command: command('inbox'),
  }),
  'inbox.watch': method({
    description: 'List the cards that wait, as soon as they differ from a version, or after 25 seconds.',
    agents: 'refused',
    isRead: true,
    input: {
      version: z.string().max(64).optional().describe('From the last reply. Without it, there is no wait.'),
    },
    output: z.object({ items: z.array(card), version: z.string() }),
  }),
  approve: method({
    description: 'Say yes to a card, once unless an option says more. It fails if the target has changed.',
    agents: 'refused',
    secrets: ['secrets', 'ownerKey'],
    unaudited: ['answer'],
    input: {
      id,
      for: duration.optional().describe("Also add the card's rules for this long, such as 2h."),
      always: z.boolean().optional().describe("Also add the card's rules for good."),
      allowance: z.boolean().optional().describe('Also grant the peer another allowance of the document.'),
      answer: z
        .string()
        .trim()
        .min(1)
        .max(LIMITS.wholeCharacters)
        .optional()
        .describe('Your own words, for a question that was passed to you.'),
      secrets: z
        .record(z.string(), z.string())
        .optional()
        .describe('The inputs that the card "needs", by name.'),
      ownerKey: z.string().max(100).optional().describe('From a browser, for a card that "needsPassphrase".'),
    },
    output: z.object({
      card,
      rules: z.array(rule),
      result: z.unknown().optional().describe('Of an approved call.'),
    }),
    command: command('approve <id>', '3fa85f64 --for 2h'),
  }),
  'inbox.approve': method({
    description:
      'Say yes to exactly these cards, once each, with one touch. Each succeeds or fails by itself.',
    agents: 'refused',
    input: { ids: z.array(id).min(1).max(LIMITS.cardsApprovedAtOnce) },
    output: z.object({
      outcomes: z.array(
        z.object({
          id: z.string(),
          result: z.unknown().optional().describe('Of an approved call.'),
          error: z.object({ code: errorCode, message: z.string(), hint: z.string().optional() }).optional(),
        }),
      ),
    }),
  }),
  'inbox.redact': ownersRead({
    description: "Show a denial's note, or a typed answer, as the asker would get it.",
    secrets: ['text'],
    input: { text: z.string().max(LIMITS.wholeCharacters), isNote: z.boolean().optional() },
    output: z.object({ sent: z.string() }),
  }),
  deny: method({
    description: 'Say no to a card.',
    target: 'card',
    worksOffline: true,
    input: {
      id,
      note: z
        .string()
        .max(LIMITS.summaryCharacters)
        .optional()
        .describe('The asker gets to read it, unless it is a stranger who knocked.'),
    },
    output: z.object({ card }),
    command: command('deny <id>', '3fa85f64 --note "Ask me on Sunday."'),
  }),
  progress: method({
    description: 'How far a new node has come: its documents, how many a friend would see, and its bonds.',
    agents: 'refused',
    isRead: true,
    input: {},
    output: z.object({ vault: z.string(), documents: z.int(), shared: z.int(), bonds: z.int() }),
  }),
  away: method({
    description: 'Sum up what happened since the owner last looked.',
    agents: 'refused',
    isRead: true,
    worksOffline: true,
    input: { peek: z.boolean().optional().describe('Do not count this as having looked.') },
    output: z.object({
      since: z.int(),
      waitingCards: z.int(),
      expiredCards: z.int(),
      peers: z.array(
        z.object({
          name: z.string(),
          answered: z.int(),
          notFound: z.int(),
          refused: z.int(),
          documents: z.array(z.string()),
        }),
      ),
      newBonds: z.array(z.string()),
      strangersRefused: z.int(),
      wrongPassphrases: z.int(),
      acts: z
        .array(z.object({ intent: z.string(), count: z.int() }))
        .describe('What agents and the node itself did.'),
    }),
    command: command('away'),
  }),
};
