import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readContent } from '../../src/confined/vault/content.ts';
import { renditionsOf } from '../../src/confined/vault/document.ts';

/** Each line is a note of its own, with its values between these marks. */
const VALUE = /⟦(.*?)⟧/g;

async function asFriendsGetIt(note) {
  const renditions = renditionsOf('note.md', await readContent('markdown', Buffer.from(note)));
  const { passages } = renditions.find(({ views }) => views.includes('redacted'));
  return passages.flatMap(({ sentences }) => sentences.map(({ text }) => text)).join(' ');
}

async function missesIn(name, isRight) {
  const lines = readFileSync(join(import.meta.dirname, name), 'utf8')
    .trim()
    .split('\n');
  const misses = [];
  for (const line of lines) {
    const shown = await asFriendsGetIt(line.replace(VALUE, '$1'));
    if (![...line.matchAll(VALUE)].every(([, value]) => isRight(shown, value))) misses.push(shown);
  }
  return { total: lines.length, misses };
}

/** A secret counts as removed only if none of its words or numbers is left. */
export async function scoreRedaction() {
  const isGone = (shown, value) =>
    !(value.match(/[\p{L}\p{N}]{3,}/gu) ?? [value]).some((part) => shown.includes(part));
  return {
    'secrets removed': await missesIn('secrets.txt', isGone),
    'look-alike facts kept': await missesIn('facts.txt', (shown, value) => shown.includes(value)),
  };
}
