/** Shorter words are too often one letter away from another word. */
const SHORTEST = 4;
const LONG = 9;
const SPELLED_OUT_UMLAUT = /(?<=[aou])e/g;

export const mayBeMistyped = (word: string): boolean =>
  word.length >= SHORTEST && /^\p{sc=Latin}+$/u.test(word);

function isWithin(typed: string, meant: string, slips: number): boolean {
  if (Math.abs(typed.length - meant.length) > slips) return false;
  let at = 0;
  while (at < typed.length && typed[at] === meant[at]) at++;
  const [one, other] = [typed.slice(at), meant.slice(at)];
  if (slips === 0 || one === other) return one === other;
  const isSwapped = one.length > 1 && one[0] === other[1] && one[1] === other[0];
  const skips = [
    [0, 1],
    [1, 0],
    ...(isSwapped ? [[2, 2]] : []),
    ...(typed.length > SHORTEST + 1 ? [[1, 1]] : []),
  ];
  return skips.some(([mine, theirs]) => isWithin(one.slice(mine), other.slice(theirs), slips - 1));
}

/** Whether one folded word may be a slip for the other: a letter more, fewer or wrong, two swapped, or `ue` for `ü`. */
export function isSlipFor(typed: string, meant: string): boolean {
  if (typed[0] !== meant[0] || typed === meant) return false;
  return (
    typed.replace(SPELLED_OUT_UMLAUT, '') === meant || isWithin(typed, meant, typed.length >= LONG ? 2 : 1)
  );
}
