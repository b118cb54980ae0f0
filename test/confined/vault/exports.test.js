import { expect, test } from 'vitest';
import { findingsIn } from '../../../src/confined/vault/findings.ts';
import { indexedFolder } from './folder.js';
import { read } from './readers.js';

test('a page gives its title, lists, boxes, terms and what is crossed out', async () => {
  const page = `<title>House</title><style>.done .text { text-decoration: line-through } .c1 { font-weight: 700 }</style>
<p><span class=c1>Never give</span><ol start=3><li><p>Turn<p>Wait.<ol type=a><li>Hold</ol><li value=7>Press</ol>
<ul><li><input type=checkbox checked><p>Pay</p><li><label><input type=checkbox> Renew</label></ul>
<p class=done>On <s>Monday</s> or <span class=text>Tuesday</span></p><p><a class=text href="https://a.example">Friday</a>
<dl><dt>City<dd>Ghent</dl><pre>a  b</pre>`;
  expect((await read('a.html', page)).shown).toEqual([
    '@title: House',
    '**Never give**',
    '3. Turn',
    '  Wait.',
    '  a. Hold',
    '7. Press',
    '- [x] Pay',
    '- [ ] Renew',
    'On ~~Monday~~ or ~~Tuesday~~',
    'Friday (https://a.example)',
    '| City: Ghent',
    '> a  b',
  ]);
});

test("each value of a page's tables stands under its own label", async () => {
  const page = `<table><tr><th rowspan=2>Room<th colspan=2>Summer<tr><th>Adult<th>Child
<tr><td colspan=3>Outside<tr><td rowspan=2>Tent<td>40<td>20<tr><td>50<td><s>25</s></table>
<table><tr><th>Boat<td>Tern<tr><th>Berth<td>North</table>`;
  expect((await read('a.html', page)).shown).toEqual([
    '**Outside**',
    '| Room: Tent; Summer, Adult: 40; Summer, Child: 20',
    '| Room: Tent; Summer, Adult: 50 ~~Summer, Child: 25~~',
    '| Boat: Tern',
    '| Berth: North',
  ]);
});

test('two columns with no marked header are labels and values, unless the values are alike', async () => {
  const rows = async (text) => (await read('a.csv', text)).shown;
  expect(await rows('Bins,Tuesday\nCheckout,11:00\nParking,behind the house')).toEqual([
    '| Bins: Tuesday',
    '| Checkout: 11:00',
    '| Parking: behind the house',
  ]);
  expect(await rows('Fine,Never\nOats,Sesame')).toEqual(['| Fine: Oats; Never: Sesame']);
});

test('a password is removed under a header of two rows and beside its label', async () => {
  const { found } = await indexedFolder({
    'a.html':
      '<table><tr><th rowspan=2>Site<th colspan=2>Password<tr><th>Old<th>New<tr><td>bank<td>plain old tulip<td>the other tulip</table>',
    'b.html': '<table><tr><th>Site<td>bank<tr><th>Password<td>plain old tulip</table>',
    'c.html': '<dl><dt>Site<dd>bank<dt>Password<dd>plain old tulip</dl>',
    'd.csv': 'Site,bank\nPassword,plain old tulip',
  });
  expect(found('bank').join()).toContain('bank');
  expect(found('bank').join()).not.toContain('tulip');
});

test.each(['utf8', 'latin1'])('a page in %s that declares Latin-1 is found', async (encoding) => {
  const page = Buffer.from('<meta charset="iso-8859-1"><p>The Café opens at noon.', encoding);
  expect((await read('a.html', page)).shown).toEqual(['The Café opens at noon.']);
});

const MAIL =
  'From: Ann <ann@a.example>\r\nBcc: bob@a.example\r\nSubject: =?utf-8?Q?Caf=C3=A9?=\r\nDate: Mon, 2 Mar 2026 23:30:00 -0800\r\n';
const MAIL_PROPERTIES = ['@title: Café', '@from: Ann (ann@a.example)', '@date: 2026-03-02'];

test('mail gives its subject, sender, day and decoded text', async () => {
  const plain = `${MAIL}Content-Type: text/plain; charset=iso-8859-1\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\nThe caf=E9 op=\r\nens.`;
  expect((await read('a.eml', plain)).shown).toEqual([...MAIL_PROPERTIES, 'The café opens.']);
  const withReturns = plain.replaceAll('\r\n', '\r');
  expect((await read('a.eml', withReturns)).shown).toEqual([...MAIL_PROPERTIES, 'The café opens.']);
  const page = `${MAIL}Content-Type: text/html\r\n\r\n<p hidden>751</p><ul><li>Oats</ul>`;
  expect((await read('a.eml', page)).shown).toEqual([...MAIL_PROPERTIES, '- Oats']);
  expect((await read('a.eml', page)).declared).toBeUndefined();
  expect((await read('a.eml', `Sensitivity: Personal\r\n${page}`)).declared).toBe('private');
});

const note = (title, content, more = '') =>
  `<note><title>${title}</title><content><![CDATA[<?xml version="1.0"?><en-note>${content}</en-note>]]></content><created>20260302T120000Z</created>${more}</note>`;
const DIARY = note('Diary', '751', '<tag>Private</tag>');

test("Evernote's notes stand under their titles, without those that are private or encrypted", async () => {
  const chores = note(
    'Chores',
    '<div><en-todo checked="true"/>Pay</div><div><en-todo/>Renew</div><en-crypt>752</en-crypt>',
  );
  const shop = note(
    'Shop',
    '<h1>Food</h1><ul style="--en-todo:true;"><li style="--en-checked:false;"><div>Oats</div></li></ul>',
  );
  const { shown, own, declared } = await read('a.enex', `<en-export>${DIARY}${chores}${shop}</en-export>`);
  expect(shown).toEqual([
    '# Chores',
    '@date: 2026-03-02',
    '- [x] Pay',
    '- [ ] Renew',
    '# Shop',
    '@date: 2026-03-02',
    '## Food',
    '- [ ] Oats',
  ]);
  expect([own.match(/75\d/g), declared]).toEqual([['751'], undefined]);
  expect((await read('a.enex', `<en-export>${DIARY}</en-export>`)).declared).toBe('private');
});

test('Org gives its structure, and what it would not export to the owner alone', async () => {
  const file = `#+TITLE: House
# 751
* DONE [#A] Boiler :home:
:PROPERTIES:
:ID: 1
:MODEL: Tern
:END:
On +Tuesday+ [[https://a.example][Friday]], call +32 1 or 2+3. @@comment:752@@
1. [X] Turn

   Wait.
   - [ ] Hold
#+begin_comment
753
#+end_comment
| Room | Fee |
|------+-----|
| Tent | 40  |
** TODO COMMENT 754
* Arzt :privé:
** 755
* Drafts :a:noexport:
756
* Keys :crypt:
757
* Garden
#+begin_src sh
a *b*
#+end_src`;
  const { shown, own, declared } = await read('a.org', file);
  expect(shown).toEqual([
    '@title: House',
    '# DONE Boiler',
    '@model: Tern',
    'On ~~Tuesday~~ Friday (https://a.example), call +32 1 or 2+3.',
    '1. [x] Turn',
    '  Wait.',
    '  - [ ] Hold',
    '| Room: Tent; Fee: 40',
    '# Garden',
    '> a *b*',
  ]);
  expect([own.match(/75\d/g).length, declared]).toEqual([7, undefined]);
  expect((await read('a.org', '#+FILETAGS: :home:private:\nA boat.')).declared).toBe('private');
});

const keep = (fields) =>
  JSON.stringify({ isTrashed: false, userEditedTimestampUsec: 1772452800000000, ...fields });

test("Google Keep's notes are read once, and neither twin of a trashed or private one leaves", async () => {
  const list = keep({ title: 'Shop', listContent: [{ text: 'Oats', isChecked: true }] });
  expect((await read('a.json', list)).shown).toEqual(['@title: Shop', '@date: 2026-03-02', '- [x] Oats']);
  const { files, found } = await indexedFolder({
    'a.json': keep({ textContent: 'The boat is red.' }),
    'a.html': '<p>The boat is red.',
    'b.json': keep({ textContent: 'The boat 751', isTrashed: true }),
    'b.html': '<p>The boat 751',
    'c.json': keep({ textContent: 'The boat 752', labels: [{ name: 'Private' }] }),
    'c.html': '<p>The boat 752',
    'd.html':
      '<div class="note DEFAULT"><span class="trashed" title="Note trashed"></span>The boat 753</div>',
    'other.json': '{"isTrashed": false, "textContent": "The boat 754"}',
  });
  expect(found('boat').filter((text) => text.includes('boat'))).toEqual(['The boat is red.']);
  expect(files.slice(0, 7).map(({ declared }) => declared)).toEqual([
    undefined,
    undefined,
    ...Array(5).fill('private'),
  ]);
});

test('the card for a raw file tells what was found, and that attachments were not read', async () => {
  const findings = (path, text) => findingsIn({ path, bytes: Buffer.from(text) });
  const encoded = `${MAIL}Content-Transfer-Encoding: base64\r\n\r\n${btoa('password: hunter2')}`;
  const mail = await findings('a.eml', encoded);
  expect([mail.isExamined, mail.sensitive.length]).toEqual([false, 2]);
  expect(await findings('a.enex', `<en-export>${DIARY}</en-export>`)).toMatchObject({
    isExamined: false,
    hasHiddenComments: true,
  });
  expect(await findings('a.org', '# password: hunter2')).toMatchObject({
    isExamined: true,
    hasHiddenComments: true,
    sensitive: [{ count: 1 }],
  });
});
