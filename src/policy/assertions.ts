import { isWithin } from '../protocol/paths.ts';
import type { Rule } from '../protocol/rules.ts';
import { OPERATIONS } from '../protocol/terms.ts';
import { decide, type Asker } from './bond-engine.ts';
import { sensitivityOf, type Labels } from './labels.ts';

const READS = OPERATIONS.filter((operation) => operation.endsWith('.read'));

/**
 * A place at or beneath `path` where the asker could come to read something, now or once the rules that
 * expire are gone. A decision can change only where a label or a rule begins, so those places are enough.
 */
export function readablePlace(
  asker: Asker,
  path: string,
  labels: Labels,
  rules: readonly Rule[],
  now: number,
): string | undefined {
  const lasting = rules.filter((rule) => rule.effect !== 'deny' || rule.expires === null);
  const places = [path, ...labels.owner.keys(), ...rules.map((rule) => rule.pattern)].filter((place) =>
    isWithin(path, place),
  );
  return places.find((place) => {
    const document = { path: place, sensitivity: sensitivityOf(labels, place) };
    return READS.some((operation) => decide({ asker, operation, document, now }, lasting).verdict !== 'deny');
  });
}
