/** 75 bits of each id. A hash of both would let someone in the middle search for a collision, in half the bits. */
const CHARACTERS_OF_EACH = 15;

/** The same on both sides, for the two owners to compare by another channel. */
export function checkCode(one: string, other: string): string {
  const halves = [one, other].toSorted().map((id) => id.slice(0, CHARACTERS_OF_EACH));
  return halves.join('').match(/.{5}/g)!.join('-');
}
