import type { Draft, FileDraft, TaskDraft, Use } from '../../policy/draft.ts';
import type { JobOutput } from '../../protocol/jobs.ts';
import type { ToolInput } from '../../protocol/tools.ts';
import type { Body, RequestIntent } from '../../protocol/wire.ts';
import type { Chosen } from '../meaning.ts';
import type { ToolJob } from '../tool-job.ts';

/** All that a handler can see, already narrowed to what the asker may learn. */
export interface Reach {
  /** With a path, in that document alone. */
  search(question: string, path?: string, limit?: number): Promise<JobOutput<'vault', 'search'>>;
  /** In order of path. */
  documents(offset: number, count: number): { uses: Use[]; hasMore: boolean };
  file(path: string): Promise<FileDraft | undefined>;
  /** Nothing, where the node has no model. */
  write(question: string, extract: string): Promise<JobOutput<'brain', 'write'> | undefined>;
  /** The Brain names sentences and writes none, so a reply's text is the Core's own copy. */
  choose(question: string, found: JobOutput<'vault', 'search'>): Promise<Chosen>;
  /** Nothing, where the tool is missing or disabled. */
  prepareTool(name: string, input: ToolInput): Promise<ToolJob | undefined>;
  runTool(job: ToolJob): Promise<TaskDraft>;
}

/** A handler finds and drafts. It has no way to decide, to audit or to reply. */
export interface Handler<Of extends RequestIntent, Found = unknown> {
  retrieve(body: Body<Of>, reach: Reach): Found | undefined | Promise<Found | undefined>;
  answer(body: Body<Of>, found: Found, reach: Reach): Draft | undefined | Promise<Draft | undefined>;
}
