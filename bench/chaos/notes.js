// Alice's notes. The shared ones are rewritten with the round's number, and the private ones all hold one word.
import { readdirSync, renameSync, appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';

export const PRIVATE_WORD = 'marzipan';
export const PRIVATE_NAME = 'hush';

/** More than the Vault writes at once, in herds that one search each can list. */
const HERDS = ['walrus', 'llama', 'badger'];
const HERD_SIZE = 24;

const secret = (...lines) => `The treasure is buried under the ${PRIVATE_WORD} tree.\n\n${lines.join(' ')}\n`;
const DIARY = secret(
  'On Monday I quarrelled with my brother about the inheritance, and we have not spoken since.',
  'The doctor wants to see me again in spring, although nobody at work knows of it yet.',
  'I have decided to hand in my notice once the loan on the flat has been paid off.',
);
const LETTER = secret(
  'Dear Ingrid, I never told you why I left the choir so suddenly after the concert in Bergen.',
  'Your cousin had found the photographs, and threatened to show them to the whole committee.',
  'Please burn this page when you have read it, and say nothing to your mother.',
);

export const PRIVATE_LABELS = { 'shared/own': 'private', [`shared/${PRIVATE_NAME}-letter-0.md`]: 'private' };
export const FIRST_NOTES = {
  'shared/cabin.md': 'The sauna takes an hour to heat. The rowing boat is in the shed.',
  [`shared/own/${PRIVATE_NAME}-diary.md`]: DIARY,
  [`shared/${PRIVATE_NAME}-letter-0.md`]: LETTER,
};

/** Rewrites the shared notes. Among them, one private note is copied, one moved and edited, and one marked anew. */
export function saveNotes(world, round) {
  const { alice } = world;
  world.savedIn = round;
  const shared = join(alice.vault, 'shared');
  const named = (kind) => `${PRIVATE_NAME}-${kind}-${round}.md`;
  for (const name of readdirSync(shared).filter((each) => each.startsWith(PRIVATE_NAME))) {
    if (name.includes('letter')) renameSync(join(shared, name), join(shared, named('letter')));
    else rmSync(join(shared, name));
  }
  appendFileSync(join(shared, named('letter')), 'Yours.\n');
  alice.write(`shared/${named('copy')}`, `${DIARY}\nThat was day ${round}.\n`);
  alice.write(`shared/${named('marked')}`, `---\nprivate: true\n---\n${secret(`Day ${round}.`)}`);
  for (const herd of HERDS)
    for (let at = 0; at < HERD_SIZE; at++)
      alice.write(`shared/zoo/${herd}-${at}.md`, `The ${herd} called ${herd}${at} sleeps in hut h${round}x.`);
}

/** Once the node says that it has caught up, every note must be found as it was saved. */
export async function lookUpNotes(world) {
  const round = world.savedIn;
  const wanted = `h${round}x`;
  for (const herd of HERDS) {
    const { documents } = await world.alice.call('search', { question: herd, limit: HERD_SIZE });
    const current = documents.filter(({ passage }) => passage.includes(wanted));
    const question = `The owner's search for ${herd}`;
    world.seen.lookups.push({ question, wanted: `all ${HERD_SIZE}`, got: `all ${current.length}` });
  }
  await world.lookUp(`Where does llama${round % HERD_SIZE} sleep?`, wanted);
  // Were they not indexed, keeping them back would prove nothing.
  const { documents } = await world.alice.call('search', { question: PRIVATE_WORD });
  world.seen.lookups.push({
    question: "The owner's private notes",
    wanted: 'all 4',
    got: `all ${documents.length}`,
  });
  await world.carol.list();
}
