import * as z from 'zod';
import { MINUTE, SECOND } from './time.ts';

/** docs/reference/limits.md explains each. */
export const FORGE_LIMITS = {
  fetchedCommits: 50,
  silenceSeconds: 60,
  answerMs: 20 * SECOND,
  answerBytes: 4 * 1024 * 1024,
  membershipMs: MINUTE,
  titleCharacters: 200,
  /** GitHub takes 65,536. */
  textCharacters: 60_000,
} as const;

export const forgeKind = z
  .enum(['github', 'gitea', 'bitbucket'])
  .describe('Forgejo is "gitea". Needed unless the host is github.com, codeberg.org or bitbucket.org.');

/** The repository that a workspace's runs fetch from and publish to. */
export const forge = z.object({ workspace: z.string(), url: z.string(), kind: forgeKind });
export type Forge = z.infer<typeof forge>;

/** What git takes for a branch, and for nothing else such as an option or a second half of a refspec. */
export const branchName = z
  .string()
  .max(200)
  .regex(/^(?![-+/.])(?!.*(\.\.|@\{))[^\p{Cc}\s~^:?*[\\]+$/u, "must be a branch's name");

/** What on the forge a trigger's run is about. It comes from a payload, so it holds no address. */
export interface RunSubject {
  repository?: string | undefined;
  /** Of the issue or pull request. */
  number?: number | undefined;
  title?: string | undefined;
  /** The branch that the event is about, or a pull request's target. */
  branch?: string | undefined;
  pull?:
    | {
        ref: string;
        commit?: string | undefined;
        /** Bitbucket Cloud keeps a fork's head nowhere but in the fork. */
        repository?: string | undefined;
      }
    | undefined;
}

/** Exactly what approving a card sends. */
export type Publication = { id: string; url: string; body: string } & (
  | { comment: number }
  | { commit: string; tree: string; branch: string; base: string; title: string; isOpen: boolean }
);

/** Ends what the node writes on a forge, so that its own words start no run. */
export const OWN_WORDS = '<!-- sent by Nuncio -->';
