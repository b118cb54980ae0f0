import { NuncioError } from '../protocol/errors.ts';
import type { JobOutput } from '../protocol/jobs.ts';
import { LIMITS } from '../protocol/limits.ts';
import type { Fallback } from '../protocol/model.ts';
import type { TextView } from '../protocol/terms.ts';
import { fitsIn, TOOL_LIMITS } from '../protocol/tools.ts';
import type { Content, FoundBy, Source } from '../protocol/wire.ts';
import { withQuote } from './quote.ts';
import { redact } from './redaction.ts';
import { PLACEHOLDER } from './redaction/span.ts';

/** Redacts keys, texts and numbers. A value is also read under its key, which may be all that marks it as a password. */
export function redactJson(value: unknown, redact: (text: string) => string, label = ''): unknown {
  if (value === null || typeof value === 'boolean') return value;
  if (Array.isArray(value)) return value.map((each) => redactJson(each, redact, label));
  if (typeof value === 'object') {
    const entries = new Map<string, unknown>();
    for (const [key, each] of Object.entries(value)) {
      const shown = redact(key);
      // Keys that are redacted alike are numbered, or all but the last entry would be lost.
      let free = shown;
      for (let number = entries.size + 1; entries.has(free); number++) free = `${shown} (${number})`;
      entries.set(free, redactJson(each, redact, shown));
    }
    return Object.fromEntries(entries);
  }
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  const redacted = redact(text);
  const labelled = `${label}: ${redacted}`;
  if (redact(labelled) !== labelled) return PLACEHOLDER;
  return redacted === text ? value : redacted;
}

/** A document that a reply draws on, in the version that was read. */
export interface Use {
  document: number;
  /** The hash of an indexed document, or the stamp of a raw file. */
  version: string;
  isRaw?: true;
  /** Present if the document was read as an open one: the contacts and codes in what was read. */
  cleared?: string[] | undefined;
}

export interface Extract extends Use {
  text: string;
  line?: number | undefined;
  page?: number | undefined;
  /** Shown in place of the text: the same, with its links' addresses. */
  linked?: string;
  /** What is written before and after it: markers, gaps and the like, but none of the note's words. */
  joint?: string;
  ending?: string;
  /** On the first extract of each piece. */
  source?: Omit<Source, 'path'>;
}

type Place = Pick<Extract, 'document' | 'line' | 'page' | 'source' | 'cleared'>;

/** A tool's output. `uses` holds every document that it was given, which were charged before it ran. */
interface TaskDraft {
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
  | { type: 'summary' | 'snippet'; uses: Extract[]; written?: string; fallback?: Fallback; foundBy?: FoundBy }
  | { type: 'typed'; uses: Use[]; text: string; fingerprint: string }
  | { type: 'listing'; uses: Use[]; next?: number | undefined };

export interface Rendered {
  content: Content;
  /** The part of the draft that made it under the cap. */
  uses: (Use | Extract)[];
}

export function joined(extracts: Extract[], shown = (text: string, _from: Extract): string => text): string {
  return extracts
    .map(({ document, text, linked, joint, ending = '', line, page }, at) => {
      const before = extracts[at - 1];
      const space = !before
        ? ''
        : before.document === document && before.line === line && before.page === page
          ? ' '
          : '\n';
      return (joint ?? space) + shown(linked ?? text, extracts[at]!) + ending;
    })
    .join('');
}

/** Redacts text that is one document's own. */
export function redactFrom({ cleared }: Pick<Use, 'cleared'>, text: string, view: TextView): string {
  return redact(text, cleared ? 'open' : view, cleared);
}

/** One source for each piece, or else for each document. */
function sourcesOf(places: Place[], nameOf: (document: number) => string, view: TextView): Source[] {
  return places.flatMap(({ document, line, page, source, cleared }, at) => {
    if (!source && places.findIndex((other) => other.document === document) < at) return [];
    const section =
      source?.section &&
      redactFrom({ cleared }, source.section, view).slice(0, LIMITS.summaryCharacters).toWellFormed();
    const fields = { path: nameOf(document), ...(source ?? (page ? { page } : { line })), section };
    return Object.fromEntries(Object.entries(fields).filter(([, value]) => value)) as Source;
  });
}

/** Redacts and caps a draft. `nameOf` gives a name that the reader may see. */
export function render(draft: Draft, nameOf: (document: number) => string, view: TextView): Rendered {
  // A tool mixes its documents, so only the very values that an open one holds get through.
  const redactMixed = (text: string): string =>
    redact(
      text,
      view,
      draft.uses.flatMap((use) => use.cleared ?? []),
    );
  switch (draft.type) {
    case 'listing': {
      const uses = draft.uses.slice(0, LIMITS.documentsPerPage);
      const documents = uses.map((use) => ({ path: nameOf(use.document) }));
      return { uses, content: { type: 'listing', documents, ...(draft.next && { next: draft.next }) } };
    }
    case 'typed': {
      const answer = redact(draft.text, view).slice(0, LIMITS.wholeCharacters).toWellFormed();
      return { uses: [], content: { type: 'typed', answer, byOwner: true } };
    }
    case 'file':
      return { uses: draft.uses, content: { type: 'file', size: draft.size, sha256: draft.sha256 } };
    case 'task': {
      const output = redactJson(draft.output, redactMixed);
      // Cut JSON would be a wrong result, so one that redaction made too long is refused.
      if (!fitsIn(output, TOOL_LIMITS.outputCharacters)) throw new NuncioError('tool-bad-output');
      return {
        uses: draft.uses,
        content: { type: 'task', output, sources: sourcesOf(draft.uses, nameOf, view) },
      };
    }
    case 'summary':
    case 'snippet': {
      const { uses, written, fallback, foundBy } = draft;
      // One by one, since a heading and its colon would make any text look like the value of a field.
      const answer = joined(uses, (text, from) => redactFrom(from, text, view))
        .slice(0, LIMITS.wholeCharacters)
        .toWellFormed();
      const sources = sourcesOf(uses, nameOf, view);
      const checked =
        written === undefined ? { answer, ...(fallback && { fallback }) } : withQuote(answer, written);
      return { uses, content: { type: draft.type, sources, ...checked, ...(foundBy && { foundBy }) } };
    }
  }
}
