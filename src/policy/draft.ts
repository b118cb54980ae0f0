import { NuncioError } from '../protocol/errors.ts';
import type { JobOutput } from '../protocol/jobs.ts';
import { LIMITS } from '../protocol/limits.ts';
import type { Fallback } from '../protocol/model.ts';
import type { TextView } from '../protocol/terms.ts';
import { fitsIn, TOOL_LIMITS } from '../protocol/tools.ts';
import type { Content, Source } from '../protocol/wire.ts';
import { redactJson } from './redact-json.ts';
import { redact } from './redaction.ts';

/** A document that a reply draws on, in the version that was read. */
export interface Use {
  document: number;
  /** The hash of an indexed document, or the stamp of a raw file. */
  version: string;
  isRaw?: true;
}

export interface Extract extends Use {
  text: string;
  line?: number | undefined;
  page?: number | undefined;
}

type Place = Pick<Extract, 'document' | 'line' | 'page'>;

/** A model's own words. They may come from any document that it was given, so `uses` holds them all. */
export interface WrittenDraft {
  type: 'written';
  uses: Use[];
  answer: string;
  cited: Place[];
}

/** A tool's output. `uses` holds every document that it was given, which were charged before it ran. */
export interface TaskDraft {
  type: 'task';
  uses: Use[];
  tool: string;
  toolHash: string;
  /** Of the tool and the input that it ran on. */
  fingerprint: string;
  output: unknown;
}

export type FileDraft = { type: 'file'; uses: [Use] } & JobOutput<'vault', 'examine'>;

/** What a handler proposes to send. Only the exit gate turns it into a reply. */
export type Draft =
  | FileDraft
  | TaskDraft
  | WrittenDraft
  | { type: 'summary' | 'snippet'; uses: Extract[]; fallback?: Fallback | undefined }
  | { type: 'listing'; uses: Use[]; next?: number | undefined };

export interface Rendered {
  content: Content;
  /** The part of the draft that made it under the cap. */
  uses: (Use | Extract)[];
}

/** Whole sentences only, so that what is charged is what left. */
function fitting(extracts: Extract[], characters: number): Extract[] {
  let used = -1;
  return extracts.filter(({ text }) => {
    if (used + 1 + text.length > characters) return false;
    used += 1 + text.length;
    return true;
  });
}

function joined(extracts: Extract[]): string {
  const separator = (extract: Extract, before: Extract | undefined): string => {
    if (!before) return '';
    return before.document === extract.document &&
      before.line === extract.line &&
      before.page === extract.page
      ? ' '
      : '\n';
  };
  return extracts.map((extract, index) => separator(extract, extracts[index - 1]) + extract.text).join('');
}

/** One source for each document, at the place of its best sentence. */
function sourcesOf(extracts: Place[], nameOf: (document: number) => string): Source[] {
  return [...Map.groupBy(extracts, (extract) => extract.document)].map(([document, [first]]) => ({
    path: nameOf(document),
    ...(first!.page ? { page: first!.page } : first!.line && { line: first!.line }),
  }));
}

/** Redacts and caps a draft, names included. */
export function render(draft: Draft, pathOf: (document: number) => string, view: TextView): Rendered {
  const nameOf = (document: number): string => redact(pathOf(document), view).slice(0, LIMITS.pathCharacters);
  switch (draft.type) {
    case 'listing': {
      const uses = draft.uses.slice(0, LIMITS.documentsPerPage);
      const documents = uses.map((use) => ({ path: nameOf(use.document) }));
      return { uses, content: { type: 'listing', documents, ...(draft.next && { next: draft.next }) } };
    }
    case 'file':
      return { uses: draft.uses, content: { type: 'file', size: draft.size, sha256: draft.sha256 } };
    case 'task': {
      const output = redactJson(draft.output, view);
      // Cut JSON would be a wrong result, so one that redaction made too long is refused.
      if (!fitsIn(output, TOOL_LIMITS.outputCharacters)) throw new NuncioError('tool-bad-output');
      return { uses: draft.uses, content: { type: 'task', output, sources: sourcesOf(draft.uses, nameOf) } };
    }
    case 'written': {
      const answer = redact(draft.answer, view).slice(0, LIMITS.summaryCharacters).toWellFormed();
      const sources = sourcesOf(draft.cited, nameOf);
      return { uses: draft.uses, content: { type: 'summary', answer, sources, byModel: true } };
    }
    case 'summary':
    case 'snippet': {
      const cap = draft.type === 'summary' ? LIMITS.summaryCharacters : LIMITS.snippetCharacters;
      const uses = fitting(draft.uses, cap);
      const answer = redact(joined(uses), view).slice(0, cap).toWellFormed();
      const sources = sourcesOf(uses, nameOf);
      return {
        uses,
        content: { type: draft.type, answer, sources, ...(draft.fallback && { fallback: draft.fallback }) },
      };
    }
  }
}
