import { isMap, isScalar, isSeq, parseDocument } from 'yaml';
import { SENSITIVITIES, type Sensitivity } from '../../protocol/terms.ts';
import { countLineBreaks } from '../../text/sentences.ts';
import { fold } from '../../text/words.ts';
import type { Block } from './blocks.ts';
import { privateMarkIn, privateProperty, privatePropertyIn } from './private-marks.ts';
import { propertyBlocks } from './typed-structure.ts';

export interface Label {
  declared: Sensitivity | undefined;
  /** Why the note is private when no `sensitivity` says so. */
  doubt: string | undefined;
}

export interface Note extends Label {
  /** The front matter as written, fences included, from the first line of the file. */
  frontMatter: string;
  properties: Block[];
  /** The rest, with empty lines where the front matter was, so that line numbers stay true. */
  body: string;
}

const UNREADABLE = '. It must be a short list of "name: value" lines, between two lines of three hyphens.';
const MENDING: Record<string, string> = {
  TAB_AS_INDENT: 'Indent it with spaces, not tabs.',
  DUPLICATE_KEY: 'Its name is used twice; remove one.',
  BAD_INDENT: 'Indent it like its neighbours.',
};
const USE_QUOTES =
  'Write it as name: "value", with quotes around a value that has a colon or starts with a sign.';
const LONGEST_FRONT_MATTER = 32 * 1024;
/** Editors with smart punctuation turn three hyphens into dashes. */
const OPENING = /^[\s\u200b]*(-{3,}|[–—][-–—]*|\+{3,})[^\S\n]*(?:ya?ml|toml)?\n/;
const CLOSING = /^(?:-{3,}|[–—][-–—]*|\+{3,}|\.{3})[^\S\n]*$/m;
const STARTS_WITH_A_KEY = /^\s*["']?[\w-]+["']?[^\S\n]*[:=]/;

/** Also takes common slips of spelling, since a label that is missed shares the note. */
const KEY = 'sens[ia]?t[a-z]{0,8}y';
const IS_KEY = new RegExp(`^${KEY}$`);
const ANY_KEY = new RegExp(`${KEY}["']?\\s{0,9}[:=]`);
const TOML_LABEL = new RegExp(`${KEY}["']? *[:=](.*)`, 'g');
/** A label outside well-formed front matter: below a title, in a comment, with no fences. */
const LOOSE_LABEL = new RegExp(
  `(?:^|[{,]|<!--|%%|---)[^\\p{L}\\n]{0,12}${KEY}[^\\p{L}\\n]{0,4}[:=]` +
    `(?:\\P{L}{0,12}(friends|trusted|private)\\b|[ :*"']{0,4}([a-z]{1,20})[ *"']{0,9}$)`,
  'gmu',
);

/** Splits off the front matter. Where the note's label is in any doubt, it is `private`. */
export function readNote(text: string): Note {
  const { length, values, mark, fault, properties = [] } = readFrontMatter(text);
  const frontMatter = text.slice(0, length);
  const body = '\n'.repeat(countLineBreaks(frontMatter)) + text.slice(length);
  const said = mark ?? privatePropertyIn(frontMatter, true) ?? privateMarkIn(body);
  return { frontMatter, properties, body, ...readLabel(text, values ?? fault ?? UNREADABLE, said) };
}

/**
 * The strictest of the labels typed in the text and the front matter's `values`, or else why those are not known.
 * A `mark` says private in other words.
 */
export function readLabel(text: string, values: unknown[] | string, mark?: string): Label {
  const folded = fold(text);
  const loose = Array.from(
    folded.includes('sens') ? folded.matchAll(LOOSE_LABEL) : [],
    (match) => match[1] ?? match[2],
  );
  const labels = [...(typeof values === 'string' ? [] : values), ...loose].map(asSensitivity);
  let doubt: string | undefined;
  if (mark) doubt = `Private, because it says "${mark}". Remove that to share it.`;
  else if (typeof values === 'string') doubt = `Private, because its front matter cannot be read${values}`;
  else if (labels.includes(undefined))
    doubt = `Private, because its sensitivity is not one of ${SENSITIVITIES.join(', ')}.`;
  return {
    declared: doubt ? 'private' : SENSITIVITIES.findLast((level) => labels.includes(level)),
    doubt,
  };
}

interface Properties {
  /** Those of every sensitivity key; absent when the front matter cannot be read. */
  values?: unknown[] | undefined;
  mark?: string | undefined;
  /** Where reading it failed, and how to mend that. */
  fault?: string;
  properties?: Block[];
}

function readFrontMatter(text: string): Properties & { length: number } {
  const opening = OPENING.exec(text);
  if (!opening) return { length: 0, values: [] };
  const rest = text.slice(opening[0].length);
  const closing = CLOSING.exec(rest);
  if (!closing) {
    const isRule = !STARTS_WITH_A_KEY.test(rest) && !ANY_KEY.test(fold(rest));
    return { length: 0, values: isRule ? [] : undefined };
  }
  const length = opening[0].length + closing.index + closing[0].length;
  if (length > LONGEST_FRONT_MATTER) return { length, values: undefined };
  const source = rest.slice(0, closing.index);
  const firstLine = countLineBreaks(opening[0]) + 1;
  return { length, ...(opening[1]?.startsWith('+') ? tomlProperties : yamlProperties)(source, firstLine) };
}

function tomlProperties(source: string, firstLine: number): Properties {
  const properties = source.split('\n').flatMap((line, at) => {
    const [, key, value = ''] = /^\s*([\w-]+)\s*=\s*("[^"]*"|'[^']*'|\[[^#]*\]|[^#"'[]*)/.exec(line) ?? [];
    return key ? propertyBlocks(key, value.replace(/^\[|\]$|"|^'|'$/g, ''), firstLine + at) : [];
  });
  return { values: tomlValues(source), properties };
}

/** Values stay as they are written, so that `0123` and `1.50` do. A nested one has the names above it. */
function blocksIn(node: unknown, name: string, lineAt: (offset: number) => number, line = 1): Block[] {
  if (isMap(node))
    return node.items.flatMap(({ key, value }) =>
      isScalar(key)
        ? blocksIn(value, `${name} ${String(key.source)}`.trim(), lineAt, lineAt(key.range![0]))
        : [],
    );
  const members = isSeq(node) ? node.items : [node];
  const written = members.flatMap((member) =>
    isScalar(member) && member.value !== null ? String(member.source) : [],
  );
  const text = written.join(', ').replace(/\[\[(?:[^[\]|]*\|)?|\]\]/g, '');
  return [
    ...propertyBlocks(name, text.replace(/\s+/g, ' '), line),
    ...members
      .filter((member) => isMap(member) || isSeq(member))
      .flatMap((member) => blocksIn(member, name, lineAt, line)),
  ];
}

function tomlValues(source: string): unknown[] {
  return Array.from(fold(source).matchAll(TOML_LABEL), ([, value = '']) =>
    value.replace(/#.*|["'[\]]/g, '').split(','),
  ).flat();
}

function yamlProperties(source: string, firstLine: number): Properties {
  const document = parseDocument(source.replace(/^(sensitivity):(?=\S)/gim, '$1: '), { logLevel: 'silent' });
  const lineAt = (offset: number): number => firstLine + countLineBreaks(source.slice(0, offset));
  const [error] = document.errors;
  if (error) return { fault: ` at line ${lineAt(error.pos[0])}. ${MENDING[error.code] ?? USE_QUOTES}` };
  const values: unknown[] = [];
  let mark: string | undefined;
  try {
    const data: unknown = document.toJS({
      reviver: (key, value) => {
        if (IS_KEY.test(fold(String(key)).trim())) values.push(...(Array.isArray(value) ? value : [value]));
        mark ??= privateProperty(String(key), value);
        return value;
      },
    });
    if (typeof data !== 'object' || Array.isArray(data)) return {};
  } catch {
    return {};
  }
  // The key is there, but a slip in the lines around it made it part of some other value.
  if (values.length === 0 && ANY_KEY.test(fold(source))) return {};
  return { values, mark, properties: blocksIn(document.contents, '', lineAt) };
}

function asSensitivity(value: unknown): Sensitivity | undefined {
  return typeof value === 'string' ? SENSITIVITIES.find((level) => level === fold(value).trim()) : undefined;
}
