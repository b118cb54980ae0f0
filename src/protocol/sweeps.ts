export interface Filter {
  glob: string;
  effect: 'include' | 'exclude' | 'exclude-folder';
}

/** How a program chooses among the files beneath a folder. */
export interface Selection {
  /** Whose reading of the filters applies. `all` is a program that copies, packs or deletes, and is not a search. */
  style: 'grep' | 'ripgrep' | 'search-tool' | 'all' | 'git-add';
  /** In the order given, as the last that matches wins. */
  filters: Filter[];
  skipsHidden: boolean;
  skipsIgnored: boolean;
  /** The endings of the names that ripgrep's `--type` takes. */
  types?: string[];
}

export interface FolderSweep extends Selection {
  /** Absolute, as the call spells it. */
  folder: string;
  cwd: string;
  access: 'read' | 'write';
}

export interface GitSweep {
  style: 'git';
  cwd: string;
  /** The arguments that make git list the files which the command would show, if all its options are known. */
  listing: string[] | undefined;
}

/** Files that a call gets at without naming them. Which they are takes a look at the disk. */
export type Sweep = (FolderSweep | GitSweep) & { written?: string | undefined };

export const EVERY_FILE: Selection = { style: 'all', filters: [], skipsHidden: false, skipsIgnored: false };

export const IGNORE_FILES = ['.gitignore', '.ignore', '.rgignore'];

/** For all the sweeps of one call. The time is within what the hook waits for an answer. */
export const SWEEP_LIMITS = { names: 200_000, timeMs: 5000, filters: 100, judged: 200 };

/** What makes a file worth judging. */
export interface Guard {
  workspace: string | undefined;
  /** The globs of the rules that deny or ask. */
  refused: string[];
}

/** `folder` is the real path that a sweep starts from, and `top` that of the repository around it. */
export interface Question {
  sweep: Sweep;
  folder: string;
  top: string | undefined;
  guard: Guard;
}

export const SEARCH_ORDERS = '/run/orders.json';

export interface SearchOrders {
  questions: Question[];
  git: string | undefined;
  names: number;
  /** Of each mount, by its path. */
  identities: Record<string, string | undefined>;
}
