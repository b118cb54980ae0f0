import * as z from 'zod';
import { errorCode } from './errors.ts';
import { MINUTE } from './time.ts';

/** docs/reference/limits.md explains each. */
export const COPY_LIMITS = {
  changedFiles: 5000,
  patchBytes: 2 * 1024 * 1024,
  patchCharactersOnCard: 200_000,
  /** Of each kind. bubblewrap takes 9,000 arguments. */
  borrowedFolders: 500,
  timeMs: 5 * MINUTE,
} as const;

/** Where the copy process finds a run's folder. */
export const COPY = {
  folder: '/run/copy',
  /** The files that the agent works on. */
  work: '/run/copy/work',
  /** The node's own repository of those files, byte for byte. No agent can write it, so git obeys nothing of theirs. */
  record: '/run/copy/record',
  orders: '/run/orders.json',
  /** The owner's global ignore file. */
  ignored: '/run/ignored',
} as const;

/** Where an agent finds the objects of the owner's repositories, each under its number. */
export const HISTORIES = '/run/agent/history';

const folders = z.array(z.string()).max(COPY_LIMITS.borrowedFolders);

/** What a copy stands for, and what it borrows from the owner's checkout. Every path is absolute and real. */
export const copyLayout = z.object({
  top: z.string(),
  histories: folders,
  dependencies: folders,
});
export type CopyLayout = z.infer<typeof copyLayout>;

export const changedFile = z.object({
  path: z.string().describe('From the top of the repository.'),
  change: z.enum(['added', 'changed', 'deleted']),
  mode: z.string().describe("Git's mode of the file as it becomes."),
  isBinary: z.boolean(),
});
export type ChangedFile = z.infer<typeof changedFile>;

const changes = z.object({
  fingerprint: z.string(),
  files: z.array(changedFile).max(COPY_LIMITS.changedFiles),
  patch: z.string(),
});
export type Changes = z.infer<typeof changes>;

/** A repository on a forge. `login` is `USER:TOKEN`. */
export interface Remote {
  url: string;
  login?: string;
}

export interface CopyJobs {
  /** `top` is that of the repository around the workspace, or else the workspace. A `commit` was fetched, and takes the place of its files. */
  make: { top: string; workspace: string; branch: string; omitted: string[]; commit?: string | undefined };
  compare: {};
  apply: { top: string; fingerprint: string };
  /** `commit` pins the ref to the state that an event named. `branch` is fetched beside it. */
  fetch: Remote & { ref: string; commit?: string | undefined; branch?: string | undefined };
  /** `since` is the copy's tree at the last push. */
  stage: { onto: string; since: string | undefined; message: string; author: string };
  push: Remote & { commit: string; branch: string };
}

export const roleFor = (job: string): 'forge' | 'copy' =>
  job === 'fetch' || job === 'push' ? 'forge' : 'copy';

const object = z.string().regex(/^[\da-f]{40}$/);

export const COPY_ANSWERS = {
  make: copyLayout,
  compare: changes,
  apply: changes,
  fetch: z.object({ commit: object }),
  stage: changes.extend({ commit: object, tree: object }),
  push: z.object({}),
};
export type CopyAnswer<Job extends keyof CopyJobs> = z.infer<(typeof COPY_ANSWERS)[Job]>;

export const copyFailure = z.object({
  error: z.object({ code: errorCode, message: z.string(), hint: z.string().optional() }),
});

/** The Core cuts long lines, so an answer comes as base64 in short ones, each after this. */
export const ANSWER_LINE = 'answer: ';
