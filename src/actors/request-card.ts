import type { Draft } from '../policy/draft.ts';
import { parentOf, WHOLE_VAULT } from '../protocol/paths.ts';
import type { Operation } from '../protocol/terms.ts';
import type { Message, RequestIntent } from '../protocol/wire.ts';
import type { Card } from '../store/cards.ts';
import type { CardDraft } from './approvals.ts';
import type { Core } from './core.ts';
import { review, type Review } from './exit-gate.ts';
import { shownFile } from './file-card.ts';
import { withoutSecrets } from './served-record.ts';
import { nameOf, standingOf, subjectOf } from './standing.ts';
import { isTaskCard, presentTaskFingerprint } from './task-card.ts';

/** What a request's card holds: the draft of the exact reply, or none where the reply is "not found". */
export interface HeldReply {
  operation: Operation;
  draft: Draft | null;
}

export type ReadMessage = Message<Exclude<RequestIntent, 'task.submit'>>;

const NOTHING_FOUND = 'nothing found';

function wishIn({ intent, body }: ReadMessage): string {
  switch (intent) {
    case 'summary.read':
      return `asks: ${body.question}`;
    case 'metadata.read':
      return 'asks for the list of documents';
    case 'snippet.read':
      return `asks for a passage of ${body.path}: ${body.question}`;
    case 'file.read':
      return `asks for the file ${body.path}`;
  }
}

function shownReply(draft: Draft | null, reviewed: Review | undefined): Card['shows'] {
  if (reviewed && draft?.type === 'file') return shownFile(reviewed.documents[0]!.path, draft);
  const content = reviewed?.content;
  switch (content?.type) {
    case 'listing':
      return [{ title: 'Reply', text: content.documents.map(({ path }) => path).join('\n') }];
    case 'summary':
    case 'snippet':
      return [
        { title: 'Reply', text: content.answer },
        { title: 'From', text: [...new Set(content.sources.map(({ path }) => path))].join('\n') },
      ];
    default:
      return [{ title: 'Reply', text: 'Not found.' }];
  }
}

export function reasonsFor(rules: string[], reviewed: Review | undefined): string[] {
  const byRule = rules.flatMap((rule) => {
    if (rule === 'limit:budget') return [];
    if (rule === 'limit:raw-file') return ['A raw file always needs your word.'];
    return [
      rule.startsWith('default:')
        ? `By default this needs your word (${rule}).`
        : `Rule ${rule} says to ask.`,
    ];
  });
  const byBudget = (reviewed?.overdrafts ?? []).map(
    ({ document, told, allowance }) =>
      `The budget for ${document.path} is spent: this reply makes ${told} of its ${document.characters} characters, and ${allowance} are allowed.`,
  );
  return [...byRule, ...byBudget];
}

/** The narrowest rules that would have let this request through. A raw file gets none. */
function standingAllows(
  { store, names }: Core,
  asker: string,
  { intent: operation, body }: Message<RequestIntent>,
  rules: string[],
  reviewed: Review | undefined,
): Card['always'] {
  if (operation === 'file.read') return [];
  const allow = { effect: 'allow' as const, subject: subjectOf(store, asker) };
  const asks = store.rules.current().filter((rule) => rules.includes(rule.id));
  const named =
    'path' in body ? (names.resolve(standingOf(store, asker), body.path)?.path ?? body.path) : WHOLE_VAULT;
  const paths = rules.some((rule) => rule.startsWith('default:'))
    ? (reviewed?.documents.map(({ path }) => path) ?? [named])
    : [];
  const folders = new Set(reviewed?.overdrafts.map(({ document }) => parentOf(document.path)));
  return [
    ...asks.map(({ id, pattern }) => ({ ...allow, kind: operation, pattern, overrides: [id] })),
    ...paths.map((pattern) => ({ ...allow, kind: operation, pattern, overrides: [] })),
    ...[...folders].map((pattern) => ({ ...allow, kind: 'budget' as const, pattern, overrides: [] })),
  ];
}

export function requestCard(
  core: Core,
  asker: string,
  message: ReadMessage,
  held: HeldReply,
  rules: string[],
  reviewed: Review | undefined,
): CardDraft {
  const { request: _request, ...input } = message.body;
  return {
    kind: 'request',
    asker,
    summary: withoutSecrets(`${nameOf(core.store, asker)} ${wishIn(message)}`) as string,
    call: { method: message.intent, input: withoutSecrets(input) },
    reason: reasonsFor(rules, reviewed).join(' '),
    shows: shownReply(held.draft, reviewed),
    always: standingAllows(core, asker, message, rules, reviewed),
    offersAllowance: (reviewed?.overdrafts.length ?? 0) > 0,
    fingerprint: reviewed?.fingerprint ?? NOTHING_FOUND,
    held,
  };
}

/** The fingerprint that the card would have if it were raised now. */
export function requestFingerprint(core: Core, card: Card): string | undefined {
  if (isTaskCard(card)) return presentTaskFingerprint(core, card);
  const { operation, draft } = card.held as HeldReply;
  return draft ? review(core, card.asker, operation, draft)?.fingerprint : NOTHING_FOUND;
}

export function grantAllowances(core: Core, card: Card): void {
  const { operation, draft } = card.held as HeldReply;
  const overdrafts = (draft && review(core, card.asker, operation, draft)?.overdrafts) ?? [];
  for (const { document } of overdrafts)
    core.store.ledger.grantAllowance(card.asker, document.id, document.hash ?? '');
}
