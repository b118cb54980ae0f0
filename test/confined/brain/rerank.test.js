import { expect, test } from 'vitest';
import { encoders } from '../../support/models.js';
import { indexedFolder } from '../vault/folder.js';

const models = await encoders();
const NOTES = {
  'House.md':
    '# House\n\nThe rubbish is collected on Tuesday mornings. The thermostat is behind the kitchen door. Towels are in the cupboard on the landing.',
  'Dental insurance.md': 'Our dental insurance is with Delta Dental. The policy renews in March.',
  'Garten.md': 'Der Schlüssel für die Hütte hängt neben der Garage.',
  '菜谱.md': '红烧肉要炖四十分钟。',
};

test.each([
  ['What day do they pick up the trash?', 'The rubbish is collected on Tuesday mornings.'],
  [
    'Hi Alice! Lovely to see you on Sunday, the kids had a ball. Where are the towels? No rush x',
    'Towels are in the cupboard on the landing.',
  ],
  ['where is the thermsotat', 'The thermostat is behind the kitchen door.'],
  ['thermostat', 'The thermostat is behind the kitchen door.'],
  ['wo ist der schluessel fuer die huette', 'Der Schlüssel für die Hütte hängt neben der Garage.'],
  ['¿Dónde están las toallas?', 'Towels are in the cupboard on the landing.'],
  ['How long do I stew the braised pork?', '红烧肉要炖四十分钟。'],
  ['Who is our dental insurance with?', 'Our dental insurance is with Delta Dental.'],
  ['Who is our car insurance with?', undefined],
  ['Does the house have a sauna?', undefined],
  ['What is the capital of France?', undefined],
])('%j gets %j', async (question, answer) => {
  expect(await (await indexedFolder(NOTES, models)).answer(question)).toBe(answer);
});
