import { hash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The size of the English XQuAD vault: about 98 kB. */
const NOTES_SHAPE = { documents: 24, paragraphs: 5, sentences: 5, words: 23, questions: 612 };
/** The size of SciFact: about 8 MB. */
const ABSTRACTS_SHAPE = { documents: 5183, paragraphs: 1, sentences: 9, words: 23, questions: 300 };
const VOCABULARY = 6000;
const SYLLABLES = ['b', 'd', 'f', 'g', 'k', 'l', 'm', 'n', 'p', 'r', 't', 'v'].flatMap((consonant) =>
  ['a', 'e', 'i', 'o', 'u'].map((vowel) => consonant + vowel),
);

/** `files` maps vault paths to their text. */
export function loadCorpus(dataFolder) {
  return dataFolder === undefined ? generate(NOTES_SHAPE) : readXquad(join(dataFolder, 'xquad', 'en'));
}

export function loadAbstracts(dataFolder) {
  if (dataFolder === undefined || !existsSync(join(dataFolder, 'scifact'))) return generate(ABSTRACTS_SHAPE);
  const read = (name) => readLines(join(dataFolder, 'scifact', name));
  const asNote = ({ _id, title, text }) => [`${_id}.md`, `# ${title}\n\n${text}\n`];
  return {
    name: 'SciFact',
    files: Object.fromEntries(read('corpus.jsonl').map(asNote)),
    questions: read('queries.jsonl').map(({ text }) => text),
  };
}

export function readLines(path) {
  return readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** A reply is right if it cites the note and starts with all of the answer. Where nothing answers, only "not found" is. */
export function isRight({ kind, answer, path }, reply) {
  if (!answer) return reply.outcome === 'not-found';
  const start = (reply.answer ?? '').slice(0, ['list', 'howto'].includes(kind) ? 1200 : 400).toLowerCase();
  return (
    answer.every((part) => start.includes(part.toLowerCase())) &&
    reply.sources.some((each) => each.path === path)
  );
}

function readXquad(folder) {
  const read = (...path) => readFileSync(join(folder, ...path), 'utf8');
  return {
    name: 'XQuAD (English)',
    files: Object.fromEntries(readdirSync(join(folder, 'vault')).map((name) => [name, read('vault', name)])),
    questions: readLines(join(folder, 'questions.jsonl')).map(({ question }) => question),
  };
}

function generate(shape) {
  let draws = 0;
  const random = () => hash('sha256', `bench ${draws++}`, 'buffer').readUInt32BE() / 2 ** 32;
  const pick = (items) => items[Math.floor(random() * items.length)];
  const times = (length, make) => Array.from({ length }, make);
  const vocabulary = times(VOCABULARY, (_, rank) => times(2 + (rank % 3), () => pick(SYLLABLES)).join(''));
  // As in prose, a few words are common and most are rare.
  const word = () => vocabulary[Math.floor(VOCABULARY ** random()) - 1];
  const sentences = [];
  function sentence() {
    sentences.push(times(shape.words, word));
    return `The ${sentences.at(-1).join(' ')}.`;
  }
  const paragraph = () => times(shape.sentences, sentence).join(' ');
  const note = () => `# ${word()}\n\n${times(shape.paragraphs, paragraph).join('\n\n')}\n`;
  return {
    name: 'generated notes',
    files: Object.fromEntries(times(shape.documents, (_, index) => [`note-${index}.md`, note()])),
    questions: times(shape.questions, () => `What is the ${pick(sentences).slice(3, 9).join(' ')}?`),
  };
}

const PER_FOLDER = 100;
const FOOTER = 'Filed with the others in the green cabinet by the door.';

let seed = 1;
const plainWord = () =>
  `w${Math.floor(VOCABULARY ** ((seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647)).toString(36)}`;
export const plainSentence = () => `The ${Array.from({ length: 14 }, plainWord).join(' ')}.`;

/** 87 words, of which one line is in every note. Quick to make by the ten thousand. */
export const plainNote = () =>
  `# ${plainWord()}\n\n${Array.from({ length: 5 }, plainSentence).join(' ')}\n\n${FOOTER}\n`;

export function plainNotes(length, folder = '') {
  const pathOf = (at) => `${folder}f${Math.floor(at / (at < PER_FOLDER ? 20 : PER_FOLDER))}/n${at}.md`;
  return Object.fromEntries(Array.from({ length }, (_, at) => [pathOf(at), plainNote()]));
}
