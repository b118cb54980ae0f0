import { currentDocument, overdraftsOf } from '../../gate/exit-gate.ts';
import { isLocal, type Principal } from '../../gate/principal.ts';
import { auditedDocuments, mayBeToldUnasked, standingOf, viewFor } from '../../gate/standing.ts';
import { type Charge, chargeOf } from '../../policy/budget.ts';
import { redactFrom, type Use } from '../../policy/draft.ts';
import type { Passage } from '../../protocol/jobs.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { isWithin, WHOLE_VAULT } from '../../protocol/paths.ts';
import { type ToolInput, type VaultQuery, type GivenPassages, TOOL_LIMITS } from '../../protocol/tools.ts';
import type { Document, IndexedDocument } from '../../store/documents.ts';
import type { Tool } from '../../store/tools.ts';
import type { Sharing } from '../sharing/parts.ts';
import { Reach } from '../sharing/reach.ts';

function wordsIn(value: unknown): string {
  if (Array.isArray(value)) return value.map(wordsIn).join(' ');
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
}

/** The words that a declared query searches for, with the input's fields filled in. */
export function questionOf({ query }: VaultQuery, input: ToolInput): string {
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
      ...auditedDocuments(store, [...given.values()]),
      asked: { tool },
    });
  return { vault, uses: [...uses.values()] };
}

/** A tool can encode what it is given in any way, so all of it counts as told before the tool sees it. */
export async function gatherPassages(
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
