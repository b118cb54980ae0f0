import { expect, test } from 'vitest';
import { indexedFolder } from '../vault/folder.js';

const NOTES = {
  'cabin.md':
    '# Cabin\n\nThe Wi-Fi is PineCone. The key is under the blue pot. Firewood is in the shed.\n\nRent is 900 a month.',
  'party.md':
    "# Maya's birthday party\n\nBring a salad. It starts on Saturday at 7pm. We meet at Elm Street 4.",
  'shopping list.txt': 'milk\neggs\nbread\n',
};

test.each([
  ['What is the wifi name at the cabin?', 'The Wi-Fi is PineCone.'],
  ['when is the party', 'It starts on Saturday at 7pm.'],
  ['Where is the party?', 'We meet at Elm Street 4.'],
  ['Hi Alice, what is the wifi?', 'The Wi-Fi is PineCone.'],
  ['firewood', 'Firewood is in the shed.'],
  ['Hey, could you remind me where you keep the key?', 'The key is under the blue pot.'],
  ['How much is the rent at the cabin?', 'Rent is 900 a month.'],
  ["what's on the shopping list", 'shopping list:\nmilk\neggs\nbread'],
])('%s gets its answer and nothing else', async (question, answer) => {
  expect(await (await indexedFolder(NOTES)).answer(question)).toBe(answer);
});

test.each([
  'What is the capital of France?',
  'Does the cabin have a sauna?',
  "What is Maya's salary?",
  'Which blue whale species migrates furthest?',
  'wifi at the office',
  'what is it?',
  '?',
])('%s is not found', async (question) => {
  expect(await (await indexedFolder(NOTES)).answer(question)).toBeUndefined();
});

test('a note about one person does not answer for another', async () => {
  const { answer } = await indexedFolder({ ...NOTES, 'a.md': 'Bob lives in Oslo.' });
  expect(await answer('Where does Bob live?')).toBe('Bob lives in Oslo.');
  expect(await answer('Where does Anna live?')).toBeUndefined();
});

test('a vault of one note answers a question that has a word too many', async () => {
  const { answer } = await indexedFolder({ 'a.md': 'The ferry leaves at 07:15.' });
  expect(await answer('Does the ferry really leave early?')).toBe('The ferry leaves at 07:15.');
});

test('a sentence that says "she" brings the one that names her', async () => {
  const { answer } = await indexedFolder({
    'club.md': 'Dues are low. Ana joined in spring. She repairs the sails.',
  });
  expect(await answer('Who repairs the sails?')).toBe('Ana joined in spring. She repairs the sails.');
});

test.each([
  [
    'Der Zug fährt um 9 Uhr ab. Das Hotel liegt am Hafen.',
    'Wo liegt das Hotel?',
    'Das Hotel liegt am Hafen.',
  ],
  ['我的猫很胖。钥匙在花盆下面。', '钥匙在哪里？', '钥匙在花盆下面。'],
  ['Кот спит на диване. Новый ключ лежит в сарае.', 'Где новые ключи?', 'Новый ключ лежит в сарае.'],
  [
    'Η γάτα είναι στο σπίτι. Τα κλειδιά είναι στην αυλή.',
    'Πού είναι το κλειδί;',
    'Τα κλειδιά είναι στην αυλή.',
  ],
  ['القطة في البيت. والمفتاح في الحديقة.', 'أين المفتاح؟', 'والمفتاح في الحديقة.'],
  [
    'Die Monatsmiete beträgt 900 Euro. Der Hund heißt Rex.',
    'Wie hoch ist die Miete?',
    'Die Monatsmiete beträgt 900 Euro.',
  ],
  ['Kira ayda 900 lira. Köpekleri Işıl besliyor.', 'Köpeği kim besliyor?', 'Köpekleri Işıl besliyor.'],
  [
    'El alquiler es caro. Compramos la barca en 2019.',
    '¿En qué año compraron la barca?',
    'Compramos la barca en 2019.',
  ],
  ['ค่าเช่าเดือนละ 900 บาท\nกุญแจอยู่ใต้กระถาง', 'กุญแจอยู่ที่ไหน', 'กุญแจอยู่ใต้กระถาง'],
  ['Tiền thuê là 900 nghìn. Vé do Phong giữ.', 'Ai giữ vé?', 'Vé do Phong giữ.'],
  ['बिल्ली घर में है। किताबें मेज़ पर हैं।', 'किताब कहाँ है?', 'किताबें मेज़ पर हैं।'],
])('%s answers in its own language', async (note, question, sentence) => {
  expect(
    (await (await indexedFolder({ ...NOTES, 'a.md': note })).answer(question)).replace(/^a:\s/, ''),
  ).toBe(sentence);
});

test('the clauses of a long sentence come together and in order', async () => {
  const clauses = [
    'Unless the harbour master has closed the channel because of ice or a storm warning for the outer islands,',
    'guests may borrow the green canoe from the boathouse on any day between sunrise and the evening ferry.',
  ];
  const { answer } = await indexedFolder({ 'a.md': `Dues are low. ${clauses.join(' ')}` });
  expect(await answer('green canoe')).toBe(clauses.join(' '));
});
