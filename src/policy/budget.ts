import { hash } from 'node:crypto';
import type { Rule } from '../protocol/rules.ts';
import { isInForce, isRuleFor, weighRules, type Asker } from './bond-engine.ts';
import type { Extract, Rendered, Use } from './draft.ts';
import { rulesOver } from './places.ts';

export interface Charge extends Use {
  /** The hash of the sentence. */
  sentence: string;
  characters: number;
}

export function isBudgetLifted(rules: readonly Rule[], asker: Asker, path: string, now: number): boolean {
  const matching = rulesOver(rules, path).filter(
    (rule) => rule.kind === 'budget' && isInForce(rule, now) && isRuleFor(rule, asker),
  );
  return weighRules(matching)?.verdict === 'allow';
}

function digestOf(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, 22);
}

export function chargeOf({ document, version, text }: Extract): Charge {
  return { document, version, sentence: digestOf(text), characters: text.length };
}

/** One charge for each distinct sentence in a reply. A model's answer only repeats words of these. */
export function chargesFor({ uses }: Rendered): Charge[] {
  const charges = uses.flatMap((use) => ('text' in use ? [chargeOf(use)] : []));
  return [...new Map(charges.map((charge) => [charge.sentence, charge])).values()];
}
