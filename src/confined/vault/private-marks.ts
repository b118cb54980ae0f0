import { fold } from '../../text/words.ts';

const PRIVATE = 'private?|prive|privee|privad[oa]|privato|confidential|vertraulich|私密|私人|非公開';
const YES = /^(?:true|yes|y|on|1|ja|oui|si)$/;
const NO = /^(?:false|no|n|off|0|never|nein|non)$/;
const NAMES_PRIVATE = new RegExp(`(?:^|[\\s,/#])(?:${PRIVATE})(?:$|[\\s,/])`);

/** How note and site tools say "not for others": each key, without its punctuation, and the values that say it. */
const PROPERTIES: [key: RegExp, value: RegExp][] = [
  [
    new RegExp(`^(?:is)?(?:${PRIVATE}|secret|draft|unpublished|nopublish|noshare|donot(?:publish|share))$`),
    YES,
  ],
  [/^(?:is|dg)?(?:publish(?:ed)?|public|shared?)$/, NO],
  [/^(?:(?:file)?tags?|keywords|categor(?:y|ies)|labels?)$/, NAMES_PRIVATE],
  [
    /^(?:visibility|access|privacy|status|publish|share|classification)$/,
    new RegExp(`^(?:${PRIVATE}|secret)$`),
  ],
];

const CODE = /(?<=^|\n)[ \t>-]{0,12}(```|~~~)[^]*?\n[ \t>]{0,12}\1|(`{1,3})[^`\n]{1,500}\2/g;
/** Not a part of an address, a link to a heading, a field in code, or a longer tag such as `#private-equity`. */
const TAG = new RegExp(
  `(?<![\\p{sc=Latin}\\p{N}/&#=?.-]|\\]\\(|\\[\\[|=["'])#(?:\\[\\[)?(?:${PRIVATE})(?![\\p{L}\\p{N}-]| = |\\(|_+[\\p{L}\\p{N}])`,
  'u',
);
const ADDRESS = /:\/\/[^\s)>]+/g;
/** A property as TOML, Logseq, Dataview and MultiMarkdown write it. */
const PROPERTY =
  /^[\s>*[({-]{0,12}["']?([\p{L}_-]{1,20})["']?[^\S\n]{0,9}(::|[:=])(\s{0,9}\[[^\]]{0,500}\].*|.*)/gmu;

/** The property as the owner is shown it, if it says that the note is private. */
export function privateProperty(key: string, value: unknown): string | undefined {
  const name = fold(key).replace(/[^\p{L}]/gu, '');
  const values = PROPERTIES.filter(([keys]) => keys.test(name)).map(([, saying]) => saying);
  if (values.length === 0) return undefined;
  const said = [value]
    .flat(3)
    .filter((each) => typeof each !== 'object')
    .map((each) =>
      fold(String(each))
        .replace(/["'[\](){}]|,\s*$/g, '')
        .trim(),
    )
    .find((each) => values.some((saying) => saying.test(each)));
  return said && `${key.slice(0, 30)}: ${said.replace(/\s+/g, ' ').slice(0, 60)}`;
}

/** `isHeader` is for front matter, where one colon or an equals sign makes a property. */
export function privatePropertyIn(text: string, isHeader: boolean): string | undefined {
  for (const [, key = '', sign, value = ''] of text.matchAll(PROPERTY)) {
    const said = (isHeader || sign === '::') && privateProperty(key, value.replace(/\s# .*/g, ''));
    if (said) return said;
  }
  return undefined;
}

/** A tag or a property in the note's own text, outside code. */
export function privateMarkIn(body: string): string | undefined {
  const folded = fold(body);
  const text = (/`|~~~/.test(folded) ? folded.replace(CODE, ' ') : folded).replace(ADDRESS, '');
  const [firstLines = ''] = text.trimStart().split('\n\n', 1);
  return TAG.exec(text)?.[0] ?? privatePropertyIn(firstLines, true) ?? privatePropertyIn(text, false);
}
