import { hash } from 'node:crypto';
import { LIMITS } from '../protocol/limits.ts';
import { isWithin } from '../protocol/paths.ts';
import type { Rule } from '../protocol/rules.ts';
import { isInForce, isRuleFor, weighRules, type Asker } from './bond-engine.ts';
import type { Rendered, Use } from './draft.ts';

export interface Charge extends Use {
  /** The hash of the sentence. */
  sentence: string;
  characters: number;
}

/** At least one summary, or a short note could never be asked about. */
export function allowanceFor(documentCharacters: number, percent: number): number {
  return Math.max(LIMITS.summaryCharacters, Math.floor((documentCharacters * percent) / 100));
}

export function isBudgetLifted(rules: readonly Rule[], asker: Asker, path: string, now: number): boolean {
  const matching = rules.filter(
    (rule) =>
      rule.kind === 'budget' &&
      isInForce(rule, now) &&
      isRuleFor(rule, asker) &&
      isWithin(rule.pattern, path),
  );
  return weighRules(matching)?.verdict === 'allow';
}

/** One charge for each distinct sentence in a reply. */
export function chargesFor({ uses }: Rendered): Charge[] {
  const charges = uses.flatMap((use): Charge[] => {
    if (!('text' in use)) return [];
    const sentence = hash('sha256', use.text, 'base64url').slice(0, 22);
    return [{ document: use.document, version: use.version, sentence, characters: use.text.length }];
  });
  return [...new Map(charges.map((charge) => [charge.sentence, charge])).values()];
}
