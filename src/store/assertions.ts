import type { Rule } from '../protocol/rules.ts';

/** "This peer never reads that path." */
export interface Assertion {
  id: string;
  peer: string;
  path: string;
}

export const ASSERTION_PREFIX = 'assertion:';

/** Some changes cannot be refused, such as a file being moved, so an assertion also stands as a deny. */
export function asDenyRule({ id, peer, path }: Assertion): Rule {
  return {
    id: ASSERTION_PREFIX + id,
    effect: 'deny',
    kind: 'read',
    pattern: path,
    subject: peer,
    expires: null,
    overrides: [],
  };
}
