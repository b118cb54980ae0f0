import { expect, test } from 'vitest';
import { findDoubtful, findSensitive, isRemoved, redact } from '../../src/policy/redaction.ts';
import { readCsv } from '../../src/confined/vault/formats/csv.ts';
import { readMarkdown } from '../../src/confined/vault/formats/markdown.ts';
import { findSensitiveInBlocks, redactBlock } from '../../src/confined/vault/redact-blocks.ts';
import { expected, written } from './samples.js';

const shared = (blocks, view = 'contacts') => {
  const spans = findSensitiveInBlocks(blocks);
  return blocks.map((block, at) => redactBlock(block, spans[at], view).text).join('\n');
};
const kindsIn = (text) => [...new Set(findSensitive(text).map(({ kind }) => kind))];

const FOR_GUESTS = [
  'Disarm with ⟦5190⟧ within thirty seconds.',
  'The allotment gate is ⟦1066⟧ this year.',
  'Il cancello si apre digitando ⟦3370⟧.',
  'To join the wifi type ⟦otter-basket-lamp⟧.',
  'WLAN: ⟦9821 3390 5712 6604 3178⟧',
  'The wifi is ⟦bluebird2024⟧.',
  'Wifi: HomeNet5 / ⟦sunshine⟧',
  'Wifi password: ⟦hunter22⟧',
  '## Wifi\n\nNetwork: Home2go\nPassword: ⟦two words⟧',
  'WLAN: ⟦sonnenblume⟧',
  'To disarm the alarm type ⟦5566⟧.',
  'El código del portal es ⟦1470⟧.',
  'Am Gartentor ⟦4821⟧ eingeben.',
  'Haustürcode ⟦4821⟧',
  'Digicode : ⟦45B12⟧',
  'Il lucchetto della bici si apre con ⟦0420⟧.',
  '门锁密码⟦482193⟧',
  'The key safe is left of the door. The code is ⟦1984⟧.',
  'There is a keypad by the gate. Punch in ⟦7391#⟧ and wait.',
  'Bike lock: ⟦482⟧',
  'The cleaner opens the gate with ⟦7342⟧ most days.',
  'The key is in the lockbox by the bins (⟦2580⟧).',
  'Front door - ⟦4821⟧',
  '⟦4821⟧ opens the garage.',
  'Key box\n⟦4821⟧',
  'The gate is ⟦4821⟧ and the shed is ⟦9954⟧.',
  '| Where | Code |\n|---|---|\n| Side gate | ⟦4821⟧ |',
];

const FOR_NOBODY = [
  "The children's tablet is ⟦4455⟧.",
  'Radio code for the van: ⟦1593⟧',
  'At night press ⟦8816⟧ and then A.',
  'Printer, ⟦k8Tq3LmW72xa⟧',
  "The password is on the fridge but it's ⟦copperkettle⟧.",
  'Pasaporte de Inés ⟦PAB482913⟧',
  'Amazon: jo@example.org / ⟦Tr0ub4dor&3⟧',
  'Netflix: jo / ⟦marigold⟧',
  'Allotment forum: ⟦Tr0ub4dor&3⟧',
  '## Logins\n\n- Library: ⟦tulip2019⟧\n- Council: ⟦rosebud77⟧',
  '## Passwords\n\nLibrary: ⟦tulip⟧\n\nCouncil: ⟦rosebud⟧',
  'Zahlenkombination Tresor: ⟦11-42-07⟧',
  "Mother's maiden name: ⟦Okafor⟧",
  '## Security questions\n\nTown of birth? ⟦Ghent⟧\nBest friend: ⟦Sam Lee⟧',
  'The tablet unlocks with ⟦204816⟧.',
  'Town of birth (security question): ⟦Ghent⟧',
  'Mi DNI es ⟦12345678Z⟧.',
  'Codice fiscale ⟦RSSMRA85T10A562S⟧',
  'Personalausweis: ⟦L01X00T47⟧',
  'NI number: ⟦QQ 12 34 56 C⟧',
  '我的身份证号是⟦11010519491231002X⟧。',
  'PINs:\n- Blue one: ⟦4821⟧\n- Red one ⟦9954⟧',
  'The door code is ⟦4821⟧, the same as my bank PIN.',
  'Code for the door and the safe: ⟦4821⟧',
  'Wifi router admin password: ⟦hunter22⟧',
  '## Wifi\n\nForum password: ⟦hunter22⟧',
  'https://example.⟦org/reset/1A2b3C4d5E6f7G8h9I0jKlMnOpQrStUvW⟧',
  'https://example.org/doc?access=⟦1A2b3C4d5E6f7G8h9I0jKlMnOpQrStUvW⟧',
];

const FACTS = [
  'The alarm is a Honeywell 6160.',
  'The vault holds 4500 paintings.',
  'Oxford University Press, 2014.',
  'Unlock the gate 0730 am.',
  'Gas emergency: 0800 111 999',
  'Police: 020 7946 0000',
  'The bus leaves at 0715 0745 0815 0845.',
  'Photos: https://drive.example.com/drive/folders/1A2b3C4d5E6f7G8h9I0jKlMnOpQrStUvW',
  'The gate opens at 0700, and the garage was built in 1998.',
  'The alarm is a Yale 6400, and cost 1200 euros.',
  'The wifi is called Home2go. The wifi is unreliable. Wifi: 500Mbps',
  'Código postal: 28013',
  'Set the alarm for 0630.',
  'The door has a second (12VDC) supply. A password will be provided separately.',
  'Passport expires 12/03/2030.',
  'My first pet was a dog.',
  'If the alarm goes off, dial 999.',
  '大门是1998年装的。',
];

test.each([
  ...FOR_GUESTS.map((sample) => [sample, 'code']),
  ...FOR_NOBODY.map((sample) => [sample, 'secret']),
])('%j holds a %s', (sample, kind) => {
  expect(redact(written(sample), 'contacts')).toBe(expected(sample));
  expect(kindsIn(written(sample)).filter((each) => each !== 'contact')).toEqual([kind]);
  const note = shared(readMarkdown(written(sample)));
  for (const [, value] of sample.matchAll(/⟦(.*?)⟧/g)) expect(note).not.toContain(value);
});

test.each(FACTS)('%j stays', (text) => {
  expect(redact(text, 'redacted')).toBe(text);
});

test.each(['Emergency: 020 7946 0958', 'Police: 07700 900123', 'Police: ask for Jo, 020 7946 0958'])(
  '%j may be a person’s number',
  (text) => expect(kindsIn(text)).toEqual(['contact']),
);

test('of a table of logins, only the passwords go', () => {
  const csv = (text) => shared(readCsv(Buffer.from(text)).visible);
  expect(csv('Site,Password,Renews\nLibrary,tulip,March')).toBe(
    'Site: Library; Renews: March; Password: [redacted]',
  );
  expect(csv('Wifi,Password,tulip\nBins,Day,Tuesday')).not.toContain('tulip');
});

test('each view removes its kinds', () => {
  const removedBy = (view) => ['contact', 'code', 'secret'].filter((kind) => isRemoved({ kind }, view));
  expect(removedBy('redacted')).toEqual(['contact', 'code', 'secret']);
  expect(removedBy('contacts')).toEqual(['code', 'secret']);
  expect(removedBy('owner')).toEqual([]);
});

test('what only might be a secret is doubtful, and what is removed or plainly harmless is not', () => {
  const text =
    'PIN: 4821\nThe door sticks, so remember 7391 as well.\nIt was painted in 1998, and we walked 12000 steps along the river that day.\nTry bluebird24 first.';
  expect(findDoubtful(text).map(({ start, end }) => text.slice(start, end))).toEqual(['7391', 'bluebird24']);
});
