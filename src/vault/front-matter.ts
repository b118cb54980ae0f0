import { parseDocument } from 'yaml';
import { SENSITIVITIES, type Sensitivity } from '../protocol/terms.ts';
import { countLineBreaks } from '../text/sentences.ts';
import { fold } from '../text/words.ts';
import { privateMarkIn, privateProperty, privatePropertyIn } from './private-marks.ts';

export interface Label {
  declared: Sensitivity | undefined;
  /** Why the note is private when no `sensitivity` says so. */
  doubt: string | undefined;
}

export interface Note extends Label {
  /** The front matter as written, fences included, from the first line of the file. */
  frontMatter: string;
  /** The rest, with empty lines where the front matter was, so that line numbers stay true. */
  body: string;
}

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
  const { length, values, mark } = readFrontMatter(text);
  const frontMatter = text.slice(0, length);
  const body = '\n'.repeat(countLineBreaks(frontMatter)) + text.slice(length);
  return {
    frontMatter,
    body,
    ...readLabel(text, values, mark ?? privatePropertyIn(frontMatter, true) ?? privateMarkIn(body)),
  };
}

/** The strictest of the labels typed in the text and the front matter's `values`. A `mark` says private in other words. */
export function readLabel(text: string, values: unknown[] | undefined, mark?: string): Label {
  const loose = Array.from(fold(text).matchAll(LOOSE_LABEL), (match) => match[1] ?? match[2]);
  const labels = [...(values ?? []), ...loose].map(asSensitivity);
  let doubt: string | undefined;
  if (mark) doubt = `Private, because it says "${mark}". Remove that to share it.`;
  else if (!values) doubt = 'Private, because its front matter cannot be read.';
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
  return {
    length,
    ...(opening[1]?.startsWith('+') ? { values: tomlValues(source) } : yamlProperties(source)),
  };
}

function tomlValues(source: string): unknown[] {
  return Array.from(fold(source).matchAll(TOML_LABEL), ([, value = '']) =>
    value.replace(/#.*|["'[\]]/g, '').split(','),
  ).flat();
}

function yamlProperties(source: string): Properties {
  const document = parseDocument(source.replace(/^(sensitivity):(?=\S)/gim, '$1: '), { logLevel: 'silent' });
  if (document.errors.length > 0) return {};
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
  return values.length === 0 && ANY_KEY.test(fold(source)) ? {} : { values, mark };
}

function asSensitivity(value: unknown): Sensitivity | undefined {
  return typeof value === 'string' ? SENSITIVITIES.find((level) => level === fold(value).trim()) : undefined;
}
