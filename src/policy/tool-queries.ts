import { LIMITS } from '../protocol/limits.ts';
import type { ToolInput, VaultQuery } from '../protocol/tools.ts';

function wordsIn(value: unknown): string {
  if (Array.isArray(value)) return value.map(wordsIn).join(' ');
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
}

/** The words that a declared query searches for, with the input's fields filled in. */
export function questionOf({ query }: VaultQuery, input: ToolInput): string {
  const filled = query.replaceAll(/\{([\w-]+)\}/g, (_whole, field: string) => wordsIn(input[field]));
  return filled.trim().slice(0, LIMITS.questionCharacters).toWellFormed();
}
