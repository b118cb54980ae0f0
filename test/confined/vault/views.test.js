import { expect, test } from 'vitest';
import { indexedFolder } from './folder.js';

test.each(
  Object.entries({
    'a comment': 'Rent is 900. %% would accept zx750q %%',
    'an HTML comment': 'Rent is 900. <!-- would accept zx750q -->',
    'a comment over paragraphs': 'Rent is 900.\n%%\nwould\n\naccept zx750q\n%%',
    'an unclosed comment': 'Rent is 900. <!-- would\n\naccept zx750q',
    'a comment after a mark in code': 'Rent is `%%` 900. %% zx750q %%',
    'a comment after a mark in a fence': '```\n%%time\n```\nRent is 900. %% zx750q %%',
    'a comment in a fence': 'Rent is 900.\n```\n<!-- zx750q -->\n```',
    'a comment in a heading': '# Flat %% zx750q %%\nRent is 900.',
    'a password': 'Rent is 900.\n\npassword: zx750q',
    'a coloured password': 'Rent is 900.\n\n\u001b[1mpassword:\u001b[0m zx750q',
    'a bold label': 'Rent is 900.\n\n**password:** zx750q',
    'a bold label with no space': 'Rent is 900.\n\n**Password**:`zx750q`',
    'a password in a heading': '# Portal password: zx750q\nRent is 900.',
    'a password below a heading': 'Rent is 900.\n\n## Password\n\nzx750q',
    'a column': 'Rent is 900.\n\n| Site | Password |\n|---|---|\n| Portal | zx750q |',
    'a row': 'Rent is 900.\n\n| What | Value |\n|---|---|\n| **Password** | zx750q |',
    'a header row': 'Rent is 900.\n\n| Password | zx750q |\n|---|---|\n| Floor | two |',
    'a key over paragraphs': `Rent is 900.\n\n-----BEGIN ${'PRIVATE'} KEY-----\nMC4CAQAw\n\nzx750q\n-----END PRIVATE KEY-----`,
  }),
)('%s is neither returned nor matched for a peer', async (_name, content) => {
  const { search, found } = await indexedFolder({ 'flat.md': content });
  for (const view of ['redacted', 'contacts']) {
    const everything = JSON.stringify(search('flat', { view, limit: 100 }));
    expect(everything).toContain('900');
    expect(everything).not.toContain('zx750q');
    expect(search('zx750q', { view })).toEqual(search('zx751q', { view }));
  }
  expect(found('zx750q', { view: 'owner' })).not.toEqual([]);
});

test('contact details are in the contacts view only', async () => {
  const { found } = await indexedFolder({ 'plumber.md': 'Write to <okonkwo@example.org> first.' });
  expect(found('plumber')).toEqual(['Write to [redacted] first.']);
  expect(found('okonkwo')).toEqual([]);
  expect(found('okonkwo', { view: 'contacts' })).toEqual(['Write to okonkwo@example.org first.']);
});

test('a file name is redacted like any other text', async () => {
  const { search } = await indexedFolder({ 'mail to okonkwo@example.org.md': 'The boiler leaks.' });
  expect(search('boiler').passages[0].title).toBe('mail to [redacted]');
  expect(search('okonkwo').passages).toEqual([]);
});

test('lines after a comment keep their numbers, and hidden text adds nothing to the budget', async () => {
  const { sentences, files } = await indexedFolder({ 'flat.txt': '%% one\ntwo\n%%\nRent is 900.' });
  expect(sentences('rent')).toMatchObject([{ text: 'Rent is 900.', line: 4 }]);
  expect(files[0].characters).toBe('Rent is 900.'.length);
});
