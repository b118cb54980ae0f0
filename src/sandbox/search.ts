import { closeSync, constants, existsSync, openSync, readlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { requireNativeNode } from '../protocol/containers.ts';
import { NuncioError } from '../protocol/errors.ts';
import {
  IGNORE_FILES,
  type Question,
  SEARCH_ORDERS,
  type SearchOrders,
  SWEEP_LIMITS,
} from '../protocol/sweeps.ts';
import { modelsFolder } from '../system/model-places.ts';
import { isBeneath, isFolder, onDisk, realPath } from '../system/real-path.ts';
import { smallText } from '../system/sensitive-paths.ts';
import { confine } from './confine.ts';
import { fileIdentity } from './probe.ts';
import { bundlePath, onPath } from './programs.ts';
import { type Mount, type Places, ROLES } from './roles.ts';

const MOST_AT_ONCE = 16;
/** A question's number, with one item of its answer or with the answer's end. */
const answerLine = z.tuple([z.int().min(0), z.string().min(1).nullable()]);

let atWork = 0;

/** A worktree's or a submodule's repository is elsewhere. The agent can write these pointers, so they must lead to one. */
export function gitFoldersOf(top: string): string[] {
  const pointedAt = (file: string): string => {
    const pointer = smallText(file)?.replace(/^gitdir: /, '');
    return resolve(dirname(file), pointer?.trim() ?? file);
  };
  const own = realPath(pointedAt(join(top, '.git')))!;
  const common = realPath(pointedAt(join(own, 'commondir')))!;
  return [...new Set([own, common])].filter((folder) => existsSync(join(folder, 'HEAD')));
}

const ignoreFilesAbove = (folder: string): string[] =>
  folder === '/'
    ? []
    : [...IGNORE_FILES.map((name) => join(dirname(folder), name)), ...ignoreFilesAbove(dirname(folder))];

function pathsFor({ sweep, folder, top }: Question): string[] {
  return sweep.style === 'git'
    ? [top!, ...gitFoldersOf(top!)]
    : [folder, ...ignoreFilesAbove(folder).filter((path) => !isFolder(path))];
}

/** bubblewrap follows a link that is put in a path's place meanwhile, so the process checks that it got this very file. */
function identityAt(path: string): string | undefined {
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const opened = `/proc/self/fd/${descriptor}`;
    if (readlinkSync(opened) !== path) throw new NuncioError('target-changed', `${path} has moved.`);
    return fileIdentity(opened);
  } finally {
    closeSync(descriptor);
  }
}

const outermost = (paths: string[]): string[] =>
  [...new Set(paths)].filter(
    (path) => existsSync(onDisk(path)) && !paths.some((other) => other !== path && isBeneath(other, path)),
  );

function layoutFor(questions: Question[], { home, vault }: Places): { mounts: Mount[]; covered: string[] } {
  const secrets = [home.root, vault, modelsFolder(), process.env['NUNCIO_PASSPHRASE_FILE']];
  const hidden = outermost(secrets.flatMap((path) => (path && realPath(resolve(path))) || []));
  const mounts = outermost(questions.flatMap(pathsFor)).map((inside): Mount => {
    const real = realPath(inside)!;
    if (hidden.some((path) => isBeneath(path, real) || (inside !== real && isBeneath(real, path))))
      throw new NuncioError('denied', `${inside} leads to the node's own files or the vault.`);
    return { folder: 'project', outside: onDisk(real), inside, writable: false };
  });
  return { mounts, covered: hidden.filter((path) => mounts.some(({ inside }) => isBeneath(inside, path))) };
}

/**
 * Has a new confined process answer the questions, with only the files that they are about.
 * An answer is missing where it could not be given in time. Rejects where there is no sandbox, or it says too much.
 */
export async function askSearch(
  questions: Question[],
  places: Places,
  timeMs: number,
): Promise<(string[] | undefined)[]> {
  if (questions.length === 0) return [];
  requireNativeNode("Looking at an agent's files");
  if (atWork >= MOST_AT_ONCE) throw new NuncioError('busy');
  const { mounts, covered } = layoutFor(questions, places);
  const git = onPath(['git']);
  const identities = Object.fromEntries(mounts.map(({ inside, outside }) => [inside, identityAt(outside)]));
  const orders: SearchOrders = { questions, git, names: SWEEP_LIMITS.names, identities };
  const answers = questions.map(() => ({ items: [] as string[], isWhole: false }));
  const fault = new AbortController();

  function onOutput(line: string): void {
    try {
      const [index, item] = answerLine.parse(JSON.parse(line));
      const answer = answers[index]!;
      if (answer.isWhole) throw new RangeError('It has answered already.');
      if (item === null) answer.isWhole = true;
      else if (answer.items.push(item) > SWEEP_LIMITS.judged + 1) throw new RangeError('It says too much.');
    } catch {
      fault.abort(new NuncioError('malformed', 'The search process gave no proper answer.'));
    }
  }

  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), timeMs);
  atWork += 1;
  try {
    const { ended } = await confine({
      role: 'search',
      places,
      mounts,
      covered,
      ...(git && { program: git }),
      bundle: bundlePath('search'),
      bundleArguments: [],
      readyLine: ROLES.search.readyLine,
      files: { [SEARCH_ORDERS]: JSON.stringify(orders) },
      onOutput,
      signal: AbortSignal.any([fault.signal, late.signal]),
    });
    await ended;
  } finally {
    atWork -= 1;
    clearTimeout(timer);
  }
  fault.signal.throwIfAborted();
  return answers.map(({ items, isWhole }) => (isWhole ? items : undefined));
}
