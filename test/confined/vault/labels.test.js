import { describe, expect, test } from 'vitest';
import { indexedFolder } from './folder.js';

const CLEAN = '---\nsensitivity: private\n---\nThe boat is red.\n';
const fenced = (lines) => `---\n${lines}\n---\nThe boat is red.\n`;
const read = async (content, path = 'note.md') => (await indexedFolder({ [path]: content })).files[0];

describe.each(['note.md', 'NOTE.TXT'])('%s is private', (path) => {
  test.each(
    Object.entries({
      'as typed': CLEAN,
      'with a byte order mark': `\ufeff${CLEAN}`,
      'with CRLF': CLEAN.replaceAll('\n', '\r\n'),
      'with lone CR': CLEAN.replaceAll('\n', '\r'),
      'in UTF-16': Buffer.from(`\ufeff${CLEAN}`, 'utf16le'),
      'in big-endian UTF-16': Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16(),
      'in UTF-16 with no mark': Buffer.from(CLEAN, 'utf16le'),
      'in Windows-1252': Buffer.from(`${CLEAN}Café`, 'latin1'),
      'after blank lines': `\n \n${CLEAN}`,
      'with trailing spaces': CLEAN.replaceAll('\n', ' \t\n'),
      'with the fence at the end of the file': '---\nsensitivity: private\n---',
      'with capitals': fenced('Sensitivity: Private'),
      'with no space': fenced('title: Boat\nsensitivity:private'),
      'with a no-break space': fenced('title: Boat\nsensitivity:\u00a0private'),
      'with a full-width colon': fenced('sensitivity：private'),
      'with quotes': fenced('"sensitivity": \'private\''),
      'in a list': fenced('sensitivity:\n  - friends\n  - private'),
      'given twice': fenced('sensitivity: private\nsensitivity: public'),
      'given twice in two cases': fenced('Sensitivity: private\nsensitivity: public'),
      nested: fenced('meta:\n  sensitivity: private'),
      'with a misspelt key': fenced('sensitivty: private'),
      'with an unknown value': fenced('sensitivity: secret'),
      'with no value': fenced('sensitivity:'),
      'with broken YAML': fenced('tags: [boat'),
      'with an unclosed fence': '---\nsensitivity: friends\nThe boat is red.',
      'in TOML': '+++\nsensitivity = "private" # mine\n+++\nThe boat is red.',
      'with smart dashes': '—\nsensitivity: secret\n—\nThe boat is red.',
      'below a title': `# Boat\n\n${CLEAN}`,
      'below a title, with an unknown value': `# Boat\n\n${fenced('sensitivity: confidential')}`,
      'with no fences': 'sensitivity:: private\n\nThe boat is red.',
    }),
  )('%s', async (_name, content) => {
    expect((await read(content, path)).declared).toBe('private');
  });
});

test.each([
  ['The boat is red.', undefined],
  [fenced('title: Insulin sensitivity'), undefined],
  ['---\n---\nThe boat is red.', undefined],
  ['---\n\nThe boat is red.', undefined],
  ['The test has a high sensitivity: 95%.', undefined],
  ['+++\ntitle = "Boat"\n+++\nThe boat is red.', undefined],
  [fenced('sensitivity: Friends'), 'friends'],
  [fenced('sensitivity:trusted'), 'trusted'],
  ['+++\nsensitivity = "public"\n+++\n', 'public'],
])('%j declares %s', async (content, declared) => {
  expect(await read(content)).toMatchObject({ state: 'indexed', declared, reason: undefined });
});

test('a note that is private through doubt says why', async () => {
  expect((await read(fenced('tags: [boat'))).reason).toMatch(/front matter cannot be read/);
  expect((await read(fenced('sensitivity: frends'))).reason).toMatch(/not one of public, friends/);
});

test('front matter answers like any text, without its comments, and keeps line numbers true', async () => {
  const { sentences, found } = await indexedFolder({ 'note.md': fenced('seller: Okonkwo # asks 750') });
  expect(sentences('boat')).toMatchObject([
    { text: 'seller: Okonkwo', line: 2 },
    { text: 'The boat is red.', line: 4 },
  ]);
  expect(found('750')).toEqual([]);
});
