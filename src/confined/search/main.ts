// Looks at an agent's files for the Core, once. It names files, and decides nothing.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { findSensitive, isRemoved } from '../../policy/redaction.ts';
import {
  type Guard,
  type Question,
  SEARCH_ORDERS,
  type SearchOrders,
  SWEEP_LIMITS,
} from '../../protocol/sweeps.ts';
import { assertConfined, fileIdentity } from '../../sandbox/probe.ts';
import { globMatcher } from '../../system/globs.ts';
import {
  holdsOnlyCertificates,
  isNamedAsSecret,
  isSetting,
  localPath,
  smallText,
} from '../../system/sensitive-paths.ts';
import { filesShownByGit } from './git.ts';
import { guardedFilesIn } from './walk.ts';

/** Most projects have settings and an `.npmrc`, and most of those hold nothing secret. */
function holdsCredential(path: string): boolean {
  const text = smallText(path)?.slice(0, 65_536) ?? '';
  return (
    /_(authToken|auth|password)\s*=\s*[^$\s]/.test(text) ||
    findSensitive(text).some((span) => isRemoved(span, 'contacts'))
  );
}

function guardOf(guard: Guard): (path: string) => boolean {
  const isRefused = globMatcher(guard.refused, true);
  return (path) => {
    if (isRefused(path)) return true;
    const local = localPath(path, guard);
    if (!isNamedAsSecret(local))
      return isSetting(local) && /(config|\.(jsonc?|toml))$/.test(path) && holdsCredential(path);
    return basename(path) === '.npmrc' ? holdsCredential(path) : !holdsOnlyCertificates(path);
  };
}

function answer({ sweep, folder, top, guard }: Question, orders: SearchOrders): string[] {
  return sweep.style === 'git'
    ? filesShownByGit(orders.git!, sweep.listing!, folder, top!).filter(guardOf(guard))
    : guardedFilesIn(sweep, folder, top, guardOf(guard), orders);
}

/** The Core drops control characters from a line, and JSON leaves some as they are. */
function say(index: number, text: string | null): void {
  const escaped = (character: string): string => `\\u00${character.codePointAt(0)!.toString(16)}`;
  console.log(JSON.stringify([index, text]).replaceAll(/\p{Cc}/gu, escaped));
}

await assertConfined('search');
const orders = JSON.parse(readFileSync(SEARCH_ORDERS, 'utf8')) as SearchOrders;
if (Object.entries(orders.identities).some(([path, identity]) => fileIdentity(path) !== identity))
  throw new Error('A path was swapped while the sandbox was built.');
for (const [index, question] of orders.questions.entries()) {
  try {
    for (const text of answer(question, orders).slice(0, SWEEP_LIMITS.judged + 1)) say(index, text);
    say(index, null);
  } catch {
    // An answer without its end counts as none.
  }
}
