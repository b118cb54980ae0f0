import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { openIndexDatabase } from '../../src/confined/vault/index-database.ts';
import { PassageIndex } from '../../src/confined/vault/passage-index.ts';
import { search } from '../../src/confined/vault/search.ts';
import { bond, TestNode } from '../../test/support/node.js';
import { isRight, readLines } from '../corpus.js';
import { RAISED } from '../friends.js';
import { median, timed } from '../measure.js';
import { sum, usageOfNode } from '../usage.js';
import { loadPlainPipeline } from './meaning-plain.js';

const COLLECTION = 'hackspace';
const MANY = { documents: 12_500, passages: 10, pieces: 2 };
/** By then the process that embeds in the background has ended. */
const SETTLE_MS = 7000;

/** The Vault's whole search for a question with no keyword, among random vectors. */
async function nearestAmongMany(cleanup) {
  const folder = cleanup.adopt(mkdtempSync(join(tmpdir(), 'nuncio-bench-')), (path) =>
    rmSync(path, { recursive: true }),
  );
  const index = new PassageIndex(openIndexDatabase(folder));
  const passages = Array(MANY.passages).fill({
    title: '',
    headings: [],
    sentences: [{ text: 'x', at: 0, block: 0 }],
  });
  const vector = () => crypto.getRandomValues(new Int8Array(384));
  index.write(() => {
    for (let id = 1; id <= MANY.documents; id++) index.put(id, '', [{ views: ['redacted'], passages }]);
    for (const entry of index.entries.values())
      index.vectors.add(
        entry,
        Array.from({ length: MANY.pieces }, (_, at) => [`${entry.id} ${at}`, vector()]),
      );
  });
  const input = {
    question: '?',
    view: 'redacted',
    scope: Buffer.alloc(MANY.documents / 8 + 1, 255).toString('base64'),
  };
  const times = [];
  for (let round = 0; round < 11; round++)
    times.push((await timed(() => search(index, input, Float32Array.from(vector())))).ms);
  return median(times);
}

export async function meaning({ dataFolder, cleanup }) {
  if (!dataFolder) throw new Error(`It needs DATA_FOLDER/real/${COLLECTION}.`);
  const folder = join(dataFolder, 'real', COLLECTION);
  const read = (path) => [path, readFileSync(join(folder, 'vault', path), 'utf8')];
  const files = Object.fromEntries(
    readdirSync(join(folder, 'vault'), { recursive: true })
      .filter((path) => path.endsWith('.md'))
      .map(read),
  );
  const start = async (options) =>
    cleanup.adopt(await TestNode.create(options), (node) => node.remove()).up();
  const settings = { ...RAISED, 'search.by': 'keywords' };
  const [alice, bob] = [
    await start({ files, labels: { '.': 'friends' }, settings, meaning: true }),
    await start({ name: 'bob' }),
  ];
  await bond(alice, bob);
  const memory = async () => (await sleep(SETTLE_MS), sum(await usageOfNode(alice), 'proportional'));
  const unloaded = await memory();

  const ours = await timed(async () => {
    await alice.call('config.set', { key: 'search.by', value: 'meaning' });
    while ((await alice.call('status')).search.by !== 'meaning') await sleep(50);
    await alice.indexed();
  });
  const plain = await loadPlainPipeline(alice.models);
  const theirs = await timed(() => plain.index(files));

  const questions = readLines(join(folder, 'questions.jsonl'));
  const [mine, plains] = [[], []];
  for (const { question } of questions) {
    mine.push(await timed(() => bob.ask(alice, question)));
    plains.push(await timed(() => plain.ask(question)));
  }
  const added = (await memory()) - unloaded;
  await alice.down();
  using vectors = new DatabaseSync(join(alice.home.index, 'vectors.sqlite'));
  const { pieces } = vectors.prepare('SELECT count(*) AS pieces FROM vectors').get();

  const scores = (replies) =>
    [true, false].map((isCovered) => {
      const marks = questions.flatMap((asked, at) =>
        Boolean(asked.answer) === isCovered ? [isRight(asked, replies[at])] : [],
      );
      return `${marks.filter(Boolean).length}/${marks.length}`;
    });
  const beside = (one, other, unit) =>
    `${one.toFixed(1)} ${unit}; plain ${other.toFixed(1)}; ratio ${(one / other).toFixed(2)}`;
  return {
    input: `${COLLECTION}, ${pieces} pieces or ${theirs.pieces} windows, ${questions.length} questions`,
    rows: {
      'right, not found': `${scores(mine).join(', ')}; plain ${scores(plains).join(', ')}`,
      'median answer': beside(...[mine, plains].map((replies) => median(replies.map(({ ms }) => ms))), 'ms'),
      embedded: beside((1000 * pieces) / ours.ms, (1000 * theirs.pieces) / theirs.ms, 'a second'),
      'memory added': `${added.toFixed(0)} MB`,
      'nearest of 250,000': `${(await nearestAmongMany(cleanup)).toFixed(1)} ms`,
    },
  };
}
