const DELIMITERS = '/|#,@!%~'.split('');

/** GNU and BSD sed end a pattern at different places if its brackets hold the delimiter, so those may not. */
const patternTo = (end: string): string =>
  String.raw`(?:[^${end}\\[\n]|\\.|\[(?!\^\])(?:[^${end}\]\n[]|\[:[a-z]+:\])+\])*[${end}]`;
const substitution = (end: string): string =>
  String.raw`s[${end}]${patternTo(end)}(?:[^${end}\\\n]|\\.)*[${end}][gipI\d]*`;

const ADDRESS = String.raw`(?:\d+|\$|/${patternTo('/')})`;
const ACTION = String.raw`(?:[pdq=]|${DELIMITERS.map(substitution).join('|')})(?= *(?:[;}\n]|$))`;
const INSERTION = String.raw`[aic](?:\\\n| )(?:[^\n\\]|\\[^])*`;
const STEP = new RegExp(
  String.raw`[\s;}]+|(?:${ADDRESS}(?:,\+?${ADDRESS})? *!?)?(?:\{|${ACTION}|${INSERTION})`,
  'gy',
);

/** The ending of a backup is chosen from a few, since `.mcp` with `-i.json` would make a settings file. */
const OPTION = /^-[nErsz]*(e|i(\.(bak|backup|orig|tmp))?)?$|^--(quiet|in-place)$/;

/** Where the scripts are among sed's arguments. BSD's `-i` takes the next word, which is empty for no backup. */
export function scriptPlaces(given: string[]): number[] {
  const follows = (option: RegExp, index: number): boolean => option.test(given[index - 1] ?? '');
  const named = [...given.keys()].filter((index) => follows(/^-[nErsz]*e$/, index));
  const first = given.findIndex((word, index) => (word ? !/^-./.test(word) : !follows(/^-\w*i$/, index)));
  return named.length > 0 || first < 0 ? named : [first];
}

/** Whether it only prints, deletes, inserts and replaces text: no step reads or writes another file, or runs anything. */
export const isPlainSed = (given: string[]): boolean =>
  given.every((word) => !word.startsWith('-') || OPTION.test(word)) &&
  scriptPlaces(given).every((index) => given[index]!.length < 4000 && given[index]!.replace(STEP, '') === '');
