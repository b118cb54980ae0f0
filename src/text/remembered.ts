const MOST_REMEMBERED = 100_000;

/** A pure function of a word that keeps its results, up to a bound. */
export function remembered(compute: (word: string) => string): (word: string) => string {
  const results = new Map<string, string>();
  return (word) => {
    let result = results.get(word);
    if (result === undefined) {
      if (results.size >= MOST_REMEMBERED) results.clear();
      // A copy, since a substring would keep its whole document in memory.
      const copy = Buffer.from(word, 'utf16le').toString('utf16le');
      result = compute(copy);
      results.set(copy, result);
    }
    return result;
  };
}
