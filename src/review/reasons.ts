import { subjectName } from '../actors/standing.ts';
import { explain } from '../policy/explain.ts';
import { ERROR_MEANINGS } from '../protocol/errors.ts';
import type { Store } from '../store/store.ts';

/** What the audit names as deciding, beyond the Bond Engine's own limits and defaults. */
const OTHER_REASONS: Record<string, string> = {
  ...Object.fromEntries(Object.entries(ERROR_MEANINGS).map(([code, meaning]) => [`limit:${code}`, meaning])),
  'limit:hidden-or-missing': 'It does not exist, or the asker may not know that it does.',
  'limit:forbidden-folder': "Agents may never touch the vault or the node's home.",
  'limit:search-reaches-secret':
    'The search would read a sensitive file. The agent is told how to leave it out.',
  'limit:not-understood': 'The command could not be read with certainty, so it needs your word.',
  'default:owner': 'The owner may do anything.',
  'default:command': 'No rule allows the command, so it needs your word.',
  'default:unknown-tool': 'No rule allows the tool, so it needs your word.',
  'default:workspace': 'An agent may read and edit in its workspace, and needs your word elsewhere.',
};

export function reasonsOf(store: Store, decidedBy: string[]): string[] {
  return decidedBy.map((id) => {
    if (id.startsWith('card:')) return `The card ${id.slice('card:'.length)} settles it.`;
    const words = explain(id, store.rules.current(), (subject) => subjectName(store, subject));
    if (words !== id && !id.startsWith('default:')) return words;
    if (OTHER_REASONS[id]) return OTHER_REASONS[id];
    return id.includes(':') && !id.startsWith('assertion:') ? words : `Rule ${id}, which is no longer there.`;
  });
}
