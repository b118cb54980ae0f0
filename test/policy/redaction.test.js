import { createHash, generateKeyPairSync } from 'node:crypto';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { findSensitive, redact } from '../../src/policy/redaction.ts';
import { expected, written } from './samples.js';

const random = (seed, encoding = 'base64url') => createHash('sha256').update(seed).digest(encoding);
const json = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
const twelveWords = 'ripple lunar oyster velvet cactus ladder mimic pulse tonight walnut frost engine';

const SECRETS = [
  // Passwords in sentences
  'wifi password is ⟦hunter2⟧. Rent is 900.',
  'The password is ⟦sunshine⟧.',
  'The password is ⟦sunshine⟧, and the key is under the mat.',
  'the password for the router is ⟦correct horse battery staple⟧',
  'The password for example.org is ⟦tulip⟧.',
  'My passphrase is "⟦and then, we left⟧" for now.',
  'The password is “⟦blue moon⟧”.',
  "The wifi password's ⟦hunter2⟧",
  'The password is now ⟦Tr0ub4dor&3⟧ on all devices.',
  'I changed the password to ⟦hunter2⟧.',
  'I changed the wifi password to "⟦blue moon⟧".',
  'The password was changed to ⟦marigold⟧.',
  'The password is ⟦the usual hunter2⟧',
  'The password, if you need it, is ⟦hunter2⟧',
  'Log in as admin with password ⟦hunter2⟧ and wait.',
  '⟦hunter2⟧ is the wifi password.',
  'The password for the\nrouter is ⟦hunter2⟧',
  'The password is\n⟦hunter2⟧',
  'Our wifi is called Home, password ⟦bluebird⟧.',
  'The password, which Bob chose, is ⟦tulip⟧.',
  'The password is ⟦I love my cat⟧',
  'Q: What is the wifi password?\nA: ⟦bluebird⟧',
  // Passwords as fields
  'Password: ⟦the cat sat on the mat⟧',
  'Password for admin, root: ⟦tulip⟧',
  '<b>Password:</b> ⟦tulip⟧',
  'Wifi password\n=====\n⟦bluebird⟧',
  '**Password:** ⟦sunshine⟧',
  '**Password**: ⟦sunshine⟧',
  '- Password (guest): ⟦two words⟧\n- Bins: Tuesday',
  'Password: `⟦x⟧`',
  'Password: ⟦password⟧',
  'password:: ⟦sunshine⟧',
  'Password – ⟦sunshine⟧',
  'Password:\r\n\r\n⟦sunshine⟧\r\nNext line',
  'Password:\n```\n⟦sunshine⟧\n```',
  '## Wifi password\n\n⟦sunshine⟧\n\n## Bins',
  'pw: ⟦sunshine⟧',
  'user: bob, pass: ⟦sunshine⟧',
  'Wi-Fi key: ⟦sunshine⟧',
  'Wifi: HomeNet / ⟦hunter22⟧',
  'Login: admin / ⟦hunter22⟧',
  'Passwords:\n- ⟦Netflix: tulip\n- Bank: marigold⟧\n\nBins go out on Tuesday.',
  '| password | ⟦sunshine⟧ |',
  '| Site | User | Password |\n|---|---|---|\n| Mail | bob | ⟦tulip⟧ |\n| Bank | rob | ⟦two words⟧ |',
  '| Site | User | Password |\n|---|---|---|\n| Mail || ⟦tulip⟧ |',
  'site,user,password\nmail,bob,⟦tulip⟧\nbank,rob,⟦marigold⟧',
  'site\tuser\tpassword\nmail\t\t⟦tulip⟧',
  // Other languages
  'Das WLAN-Passwort lautet ⟦Sonnenschein⟧.',
  'Le mot de passe du wifi est «⟦ soleil ⟧».',
  'Mot de passe\u00a0: ⟦soleil⟧',
  'La contraseña del wifi es ⟦girasol⟧.',
  'A senha é ⟦girassol⟧',
  'Пароль от wifi: ⟦солнце⟧',
  '无线密码是⟦abc12345⟧，房租是900。',
  '密码：⟦abc12345⟧',
  'パスワードは⟦himawari⟧',
  // Codes and phrases
  'My PIN is ⟦4821⟧.',
  'PIN for the blue card: ⟦4821⟧',
  'PIN:\n⟦1984⟧',
  'The door code is ⟦4821#⟧, then push.',
  'Gate code ⟦C1234X⟧',
  'The code for the front door is ⟦48 21⟧.',
  'The safe combination is ⟦12-34-56⟧.',
  'The code is ⟦4821⟧.',
  '⟦4821⟧ is the door code.',
  'The door code is ⟦four eight two one⟧.',
  'The garage opens with code ⟦4821⟧.',
  'Alarm: ⟦4821⟧',
  'Der Türcode ist ⟦4821⟧.',
  `Do not lose: ⟦${twelveWords}⟧.`,
  `Recovery phrase: ⟦${twelveWords}⟧`,
  `Seed phrase:\n⟦1. ripple\n2. lunar\n3. oyster⟧\n\nKeep it safe.`,
  'Backup codes:\n⟦1234 5678\n2345 6789⟧\n\nThe end.',
  // Money and identity
  'Visa ⟦4111 1111 1111 1111⟧ is mine.',
  '⟦4111-1111-1111-1111⟧',
  '⟦4111\u00a01111\u00a01111\u00a01111⟧',
  '⟦4111 1111\n1111 1111⟧',
  '⟦４１１１１１１１１１１１１１１１⟧',
  'Amex ⟦3782 822463 10005⟧',
  'Since 2019 ⟦5555555555554444⟧ is the one.',
  '⟦4111111111111111 12/29 123⟧',
  '⟦4111 1111 1111 1111, exp 12/29, CVV 123⟧',
  'CVC: ⟦123⟧',
  'Pay ⟦DE89 3704 0044 0532 0130 00⟧ by May.',
  'Mistyped ⟦DE89 3704 0044 0532 0130 01⟧.',
  'Pay ⟦gb82west12345698765432⟧ by May.',
  'Pay ⟦BE68 5390 0754 7034⟧ or ⟦DE89 3704 0044 0532 0130 00⟧.',
  'Account number: ⟦12345678⟧, sort code ⟦12-34-56⟧',
  'The routing number is ⟦021000021⟧.',
  'SSN ⟦078 05 1120⟧',
  'His is ⟦078-05-1120⟧.',
  // What programs make
  `Use ⟦${json({ alg: 'HS256' })}.${json({ sub: 'ada' })}.${random('jwt')}⟧ today.`,
  ...['AK' + 'IA' + 'A2B3'.repeat(4), 'gh' + 'p_' + 'Ab1'.repeat(12), 'sk' + '_live_' + 'a'.repeat(24)].map(
    (token) => `Use ⟦${token}⟧ today.`,
  ),
  `Use ⟦${'xo' + 'xb-' + '1234567890-abcdefghij'}⟧ today.`,
  `Use ⟦${random('a')}⟧ or ⟦${random('b', 'hex')}⟧ or ⟦${random('c', 'base64')}⟧.`,
  'postgres://⟦ada:p@ss⟧@localhost:5432/notes',
  'https://example.org/feed?page=2&token=⟦abc⟧&x=1',
  'Authorization: Bearer ⟦abcdef⟧',
  'Authorization: Basic ⟦YWRhOnBhc3M=⟧',
  'export STRIPE_KEY=⟦abc⟧\nPORT=8080',
  'DB_PASSWORD="⟦two words⟧"',
  '{"apiKey": "⟦abc⟧", "size": 3}',
  'backup --password ⟦tulip⟧ --all',
  'mysql -u root -p⟦tulip⟧',
  'client_secret: ⟦abc⟧',
];

const CONTACTS = [
  'Write to ⟦ada.l+notes@example.co.uk⟧.',
  'Write to <⟦jörg@bücher.example⟧>.',
  '邮箱是⟦ada@example.org⟧。',
  '⟦ada [at] example [dot] org⟧',
  'Ada is on ⟦+44 20 7946 0958⟧.',
  'Ada is on ⟦+49 (0)30 901820⟧.',
  'Ada is on ⟦+12025550143⟧.',
  'Ada is on ⟦+1.202.555.0143⟧.',
  'Ada is on ⟦0044 20 7946 0958⟧.',
  'Ada is on ⟦(202) 555-0143⟧.',
  'Ada is on ⟦202-555-0143⟧ or ⟦202.555.0144⟧.',
  'Ada is on ⟦202\u2011555\u20110143⟧.',
  'Ada (⟦07700 900123⟧) knows.',
  'Ada is on ⟦030/23125000⟧.',
  'Ada is on ⟦06 39 98 12 34⟧.',
  'Ada is on ⟦06.39.98.12.34⟧.',
  'Call Ada on ⟦555-0143⟧.',
  'Phone: ⟦2025550143⟧',
  'Ada: ⟦2025550143⟧',
  '手机：⟦13800138000⟧',
];

const PROSE = [
  'The password is required.',
  'The password is stored in the keychain, and a password is not enough.',
  'The password is on the fridge.',
  'The password is case sensitive.',
  'Password: required',
  'Password manager: Bitwarden',
  'Passwords are a nuisance. Change your password every 90 days.',
  'The password must be at least 12 characters.',
  'Das Passwort ist erforderlich.',
  'What is the wifi password?',
  'Mountain pass: closed until May',
  'Pin the note to the top. The pin is 3 cm long. It has a 100 pin socket.',
  'The key: keep going. The secret is butter. A token of thanks.',
  'The zip code is 90210, and the error code is 404.',
  'They account for 1200000 visits.',
  'From 1939–1945, 1990-1995 and 2001 2002 2003 2004.',
  'On 2024-01-15, 01.02.2024, 01/02/2024 or 05-06-2024 at 09:30-10:45, open 0900-1700.',
  'Call on 2024-01-15 at 10:30.',
  'It costs $1,299.99, €1.250.000,00 or 12 500 000 kr.',
  'There are 8100000000 people and 299792458 m/s; up +12 000 000.',
  'ISBN 978-0-306-40615-7, ISBN 0-306-40615-2, ISBN 0306406152 and 9780306406157.',
  'At 51.507351, -0.127758 or +40.712776 -74.005974, p = 0.00000123.',
  'Version 10.15.7, v1.2.3-beta.4, 10.0.19045.3803, lodash@4.17.21, logo@2x.png, 192.168.100.200.',
  'Scores: 100 200 300 400, then 24-10.',
  'Not a card: 4111 1111 1111 1112.',
  'See https://example.org/blog/2024/01/how-to-write-a-long-title-in-10-steps and src/components/UserProfileSettings2.',
  'Donaudampfschifffahrtsgesellschaftskapitän calls getElementsByTagNameAndNamespace.',
  '| Name | Year |\n|---|---|\n| Ada | 1815 |',
  'First, choose a password\nThen, log in',
];

describe('secrets go in every view but the owner’s', () => {
  test.each(SECRETS)('%j', (sample) => {
    expect(redact(written(sample), 'redacted')).toBe(expected(sample));
    expect(redact(written(sample), 'contacts')).toBe(expected(sample));
    expect(redact(written(sample), 'owner')).toBe(written(sample));
  });
});

describe('contact details go unless the view keeps them', () => {
  test.each(CONTACTS)('%j', (sample) => {
    expect(redact(written(sample), 'redacted')).toBe(expected(sample));
    expect(redact(written(sample), 'contacts')).toBe(written(sample));
  });
});

test.each(PROSE)('prose survives: %j', (text) => {
  expect(findSensitive(text)).toEqual([]);
});

test.each(['', 'RSA ', 'OPENSSH ', 'ENCRYPTED ', 'PGP '])('a %sprivate key goes, closed or not', (kind) => {
  const pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
  const block = pem.trim().replaceAll('PRIVATE KEY', `${kind}PRIVATE KEY${kind === 'PGP ' ? ' BLOCK' : ''}`);
  expect(redact(`Before\n${block}\nAfter`, 'contacts')).toBe('Before\n[redacted]\nAfter');
  expect(redact(`Before\n${block.split('\n', 2).join('\n')}\nabc`, 'contacts')).toBe('Before\n[redacted]');
});

test('a password that looks like an address is a secret', () => {
  const spans = findSensitive('Password: ada@example.org');
  expect(spans).toEqual([{ start: 10, end: 25, kind: 'secret', label: 'password' }]);
});

test('nearly every random token is found', () => {
  const tokens = Array.from({ length: 2000 }, (_, seed) => random(String(seed)).slice(0, 32));
  expect(tokens.filter((token) => redact(token, 'contacts') !== '[redacted]').length).toBeLessThan(10);
});

test('spans are sorted and apart, and redacting twice changes nothing', async () => {
  const pieces = [...SECRETS, ...CONTACTS, ...PROSE].flatMap((sample) => [
    written(sample),
    ...written(sample).split(' '),
  ]);
  const piece = fc.tuple(fc.constantFrom(...pieces), fc.constantFrom(' ', '\n', '', ': '));
  const property = fc.property(fc.array(piece), fc.constantFrom('redacted', 'contacts'), (parts, view) => {
    const text = parts.flat().join('');
    const edges = findSensitive(text).flatMap(({ start, end }) => [start, end]);
    expect([0, ...edges, text.length]).toEqual([0, ...edges, text.length].sort((a, b) => a - b));
    const once = redact(text, view);
    expect(redact(once, view)).toBe(once);
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('ten megabytes without a space do not overflow the stack', () => {
  expect(redact(`eyJ${'a'.repeat(10_000_000)} PIN 4821`, 'redacted').slice(-14)).toBe('PIN [redacted]');
});

// A quadratic search would take hours over these.
test.each([
  'a',
  '1',
  '1 ',
  ' ',
  '\n',
  '@a.',
  '|',
  'a,',
  'password ',
  'password:',
  'pin 123 ',
  '1234 ',
  'DE89 ',
  'wallet seed ',
  'abandon ',
  'key=',
  'eyJ',
  '://a:',
])('a secret is found after a megabyte of %j', (unit) => {
  const text = `${unit.repeat(1_000_000 / unit.length)}\n\nThe end.\n\nMy PIN is 4821.`;
  expect(redact(text, 'redacted').slice(-21)).toBe('My PIN is [redacted].');
});
