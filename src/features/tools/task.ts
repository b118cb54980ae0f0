import type { Conversations } from '../../actors/conversations.ts';
import type { CardDraft } from '../../gate/cards.ts';
import { disclosure } from '../../gate/disclosure.ts';
import { currentDocument, overdraftsOf } from '../../gate/exit-gate.ts';
import { running } from '../../gate/parts.ts';
import { isLocal, type Principal } from '../../gate/principal.ts';
import { type HeldReply, reasonFor, taskFingerprint } from '../../gate/request-card.ts';
import type { Serving } from '../../gate/served.ts';
import {
  auditedDocuments,
  mayBeToldUnasked,
  standingOf,
  viewFor,
  nameOf,
  subjectOf,
} from '../../gate/standing.ts';
import { type Charge, chargeOf } from '../../policy/budget.ts';
import { redactFrom, type Use } from '../../policy/draft.ts';
import { withoutSecrets } from '../../policy/redaction.ts';
import { ERROR_MEANINGS, NuncioError } from '../../protocol/errors.ts';
import type { Passage } from '../../protocol/jobs.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { parse } from '../../protocol/parse.ts';
import { isWithin, WHOLE_VAULT } from '../../protocol/paths.ts';
import {
  type ToolInput,
  type VaultQuery,
  type GivenPassages,
  TOOL_LIMITS,
  type ToolFailure,
} from '../../protocol/tools.ts';
import { type Reply, REQUEST_INTENTS } from '../../protocol/wire.ts';
import type { Document, IndexedDocument } from '../../store/documents.ts';
import type { Store } from '../../store/store.ts';
import type { Tool } from '../../store/tools.ts';
import { newId } from '../../system/random-id.ts';
import type { Sharing } from '../sharing/parts.ts';
import { Reach } from '../sharing/reach.ts';

function wordsIn(value: unknown): string {
  if (Array.isArray(value)) return value.map(wordsIn).join(' ');
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
}

/** The words that a declared query searches for, with the input's fields filled in. */
function questionOf({ query }: VaultQuery, input: ToolInput): string {
  const filled = query.replaceAll(/\{([\w-]+)\}/g, (_whole, field: string) => wordsIn(input[field]));
  return filled.trim().slice(0, LIMITS.questionCharacters).toWellFormed();
}

interface Gathered {
  vault: GivenPassages;
  uses: Use[];
}

/** Sentences past the asker's budget are left out: they could not be told without a card. */
function takeAndCharge(
  core: Sharing,
  who: Principal,
  tool: string,
  found: [name: string, Passage[]][],
  cleared: Map<number, string[]>,
): Gathered {
  const { store } = core;
  const asker = standingOf(store, who);
  const view = viewFor(store, asker);
  const uses = new Map<number, Use>();
  const given = new Map<number, Document>();
  let room: number = TOOL_LIMITS.passageCharacters;

  function take(passage: Passage): GivenPassages[string] {
    const use = { document: passage.document, version: passage.hash, cleared: cleared.get(passage.document) };
    const document = currentDocument(core, use);
    if (!document || !mayBeToldUnasked(store, asker, document)) return [];
    const sentences: string[] = [];
    for (const { text } of passage.sentences) {
      const charge = chargeOf({ ...use, text });
      const due: Charge[] = isLocal(who) || store.ledger.hasTold(who.id, charge.sentence) ? [] : [charge];
      if (text.length > room || overdraftsOf(store, asker, [document], due).length > 0) break;
      store.ledger.charge(who.id, due);
      room -= text.length;
      sentences.push(redactFrom(use, text, view));
    }
    if (sentences.length === 0) return [];
    uses.set(use.document, use);
    given.set(document.id, document);
    return [{ path: core.names.of(asker, document), sentences }];
  }

  const vault = Object.fromEntries(found.map(([name, passages]) => [name, passages.flatMap(take)]));
  // In the same commit as the charge, so it is on record even if the tool fails or the node is killed.
  if (!isLocal(who) && given.size > 0)
    store.audit.note('task.charge', {
      peer: who.id,
      ...auditedDocuments(store, who, [...given.values()]),
      asked: { tool },
    });
  return { vault, uses: [...uses.values()] };
}

/** A tool can encode what it is given in any way, so all of it counts as told before the tool sees it. */
async function gatherPassages(
  core: Sharing,
  who: Principal,
  tool: Tool,
  input: ToolInput,
): Promise<Gathered> {
  const asker = standingOf(core.store, who);
  const cleared = new Map<number, string[]>();
  const found = await Promise.all(
    tool.manifest.capabilities.vault.map(async (query): Promise<[string, Passage[]]> => {
      const question = questionOf(query, input);
      if (!question) return [query.name, []];
      const isWanted = (document: IndexedDocument): boolean =>
        isWithin(query.path ?? WHOLE_VAULT, document.path) && mayBeToldUnasked(core.store, asker, document);
      const reach = new Reach(core, { who, isExplained: false }, 'summary.read');
      const { passages } = await reach.ranked(question, isWanted, query.passages);
      for (const [id, values] of reach.cleared) cleared.set(id, [...(cleared.get(id) ?? []), ...values]);
      return [query.name, passages.slice(0, query.passages)];
    }),
  );
  return core.store.database.groupCommit(() => takeAndCharge(core, who, tool.name, found, cleared));
}

/** A tool's own words have not passed the exit gate, so only the owner reads them. */
function errorOf({ code, detail }: ToolFailure, who: Principal): NuncioError {
  const isShown = who.kind === 'owner' && detail !== '';
  return new NuncioError(code, isShown ? `${ERROR_MEANINGS[code]} ${withoutSecrets(detail)}` : undefined);
}

function taskCard(store: Store, who: Principal, tool: Tool, input: ToolInput, rules: string[]): CardDraft {
  const queries = tool.manifest.capabilities.vault.map(
    (query) =>
      `${JSON.stringify(questionOf(query, input))} in ${query.path ?? 'the vault'}, up to ${query.passages} passages`,
  );
  const overrides = store.rules.current().flatMap(({ id }) => (rules.includes(id) ? id : []));
  return {
    kind: 'request',
    asker: who.id,
    summary: `${nameOf(store, who.id)} asks to run the tool ${tool.name}`,
    call: { method: 'task.submit', input: { tool: tool.name, input } },
    reason: reasonFor(rules),
    shows: [
      { title: 'Tool', text: `${tool.name} (${tool.hash.slice(0, 12)}): ${tool.manifest.description}` },
      { title: 'Input', text: JSON.stringify(input) },
      { title: 'Vault queries', text: queries.join('\n') || 'None.' },
    ],
    always: [
      { effect: 'allow', kind: 'task.submit', pattern: tool.name, subject: subjectOf(store, who), overrides },
    ],
    fingerprint: taskFingerprint(tool, input),
    held: { operation: 'task.submit', draft: null } satisfies HeldReply,
  };
}

export const task =
  (core: Sharing): Serving<'task.submit'> =>
  (attempt, received) => {
    const { store } = core;
    const { who } = attempt;
    const { tool: name, input: given } = received.message.body;
    // A card keeps no secret, and what runs must be what a card would show.
    const input = who.kind === 'owner' ? given : withoutSecrets(given);
    return disclosure(core, attempt, received, {
      wish: `asks to run the tool ${name}`,
      isCostly: true,
      cardBeforehand: (rules) => taskCard(store, who, store.tools.enabled(name)!, input, rules),

      // An input that does not fit costs no budget.
      async retrieve() {
        const tool = store.tools.enabled(name);
        if (!tool) return undefined;
        const { failure } = await running(core).processes.tools.call('validate', {
          schema: tool.manifest.input,
          input,
        });
        // The validator wrote this from the schema and the asker's own input, before any code ran.
        if (failure?.code === 'invalid-input')
          throw new NuncioError(
            failure.code,
            `The input does not fit the tool. ${withoutSecrets(failure.detail)}`,
          );
        if (failure) throw errorOf(failure, who);
        return { tool, ...(await gatherPassages(core, who, tool, input)) };
      },

      async answer({ tool, vault, uses }) {
        const job = { code: tool.code, outputSchema: tool.manifest.output, input, vault };
        const result = await running(core).processes.tools.call('run', job);
        if ('failure' in result) throw errorOf(result.failure, who);
        const fingerprint = taskFingerprint(tool, input);
        return { type: 'task', tool: name, toolHash: tool.hash, fingerprint, uses, output: result.output };
      },
    });
  };

/** Calls one of this node's tools for a local asker. `request` is what to wait on: the card, if there is one. */
export async function runTool(
  conversations: Conversations,
  who: Principal,
  tool: string,
  input: unknown,
  request = newId(8),
): Promise<{ reply: Reply; request: string }> {
  const body = parse(REQUEST_INTENTS['task.submit'], { request, tool, input }, 'invalid-input');
  const { result, card } = await conversations.serve(who, { message: { intent: 'task.submit', body } });
  return { reply: result.reply, request: card?.id ?? request };
}
