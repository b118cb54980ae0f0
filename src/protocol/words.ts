import type { Operation } from './terms.ts';

const OPERATIONS: Record<Operation, string> = {
  'bond.request': 'knocking',
  'metadata.read': 'listing notes',
  'summary.read': 'asking a question',
  'snippet.read': 'quoting a passage',
  'file.read': 'getting a whole file',
  'owner.ask': 'passing a question to the owner',
  'task.submit': 'calling a tool',
  'state.sync': 'syncing a device',
};

const WORDS = new Map(Object.entries(OPERATIONS));

/** A name from the protocol, as a screen says it. */
export const inWords = (name: string): string => WORDS.get(name) ?? name;
