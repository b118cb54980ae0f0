import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { bond, TestNode } from '../test/support/node.js';
import { isRight, readLines } from './corpus.js';
import { scoreRedaction } from './redaction/score.js';

const USAGE = 'npm run eval -- DATA_FOLDER [real] [xquad] [scifact] [--keywords] [--every N]';
const { values, positionals } = parseArgs({
  options: { keywords: { type: 'boolean' }, every: { type: 'string', default: '1' } },
  allowPositionals: true,
});
const meaning = !values.keywords;

const RANKS = 10;
const NOT_COVERED = 'not covered';

const percent = (count, total) => `${((100 * count) / total).toFixed(1)}%`;

async function withNode(options, work) {
  const node = await TestNode.create(options);
  try {
    return await work(await node.up());
  } finally {
    await node.remove();
  }
}

function measureAnswers(folder) {
  const vault = join(folder, 'vault');
  const files = Object.fromEntries(readdirSync(vault).map((name) => [name, readFileSync(join(vault, name))]));
  const questions = readLines(join(folder, 'questions.jsonl')).filter(
    (_, at) => at % Number(values.every) === 0,
  );
  return withNode({ files, meaning }, async (node) => {
    let [inside, first, notFound] = [0, 0, 0];
    for (const { question, answer, path } of questions) {
      const reply = await node.ask('self', question);
      if (reply.answer?.includes(answer)) inside += 1;
      if (reply.sources[0]?.path === path) first += 1;
    }
    for (const [path, itsQuestions] of Map.groupBy(questions, (each) => each.path)) {
      rmSync(join(node.vault, path));
      await node.indexed();
      for (const { question } of itsQuestions)
        if ((await node.ask('self', question)).outcome === 'not-found') notFound += 1;
      node.write(path, files[path]);
    }
    return [questions.length, ...[inside, first, notFound].map((count) => percent(count, questions.length))];
  });
}

/** A friend asks, with only the budget lifted. */
async function measureCollection(folder, friend) {
  const settings = { 'limits.disclosurePercent': 100 };
  const owner = await TestNode.create({
    name: basename(folder),
    labels: { '.': 'friends' },
    settings,
    meaning,
  });
  try {
    cpSync(join(folder, 'vault'), owner.vault, { recursive: true });
    await bond(await owner.up(), friend);
    const marks = [];
    for (const asked of readLines(join(folder, 'questions.jsonl'))) {
      const reply = await friend.ask(owner, asked.question);
      marks.push({
        collection: owner.name,
        kind: asked.answer ? asked.kind : NOT_COVERED,
        isRight: isRight(asked, reply),
      });
    }
    return marks;
  } finally {
    await owner.remove();
  }
}

async function printCollections(folder) {
  const friend = await TestNode.start({ name: 'friend' });
  const marks = [];
  try {
    for (const name of readdirSync(folder))
      marks.push(...(await measureCollection(join(folder, name), friend)));
  } finally {
    await friend.remove();
  }
  const tally = (some) => {
    const right = some.filter((mark) => mark.isRight).length;
    return some.length > 0 ? `${right}/${some.length} ${percent(right, some.length)}` : '';
  };
  printRow(['Real notes', 'right', 'rightly not found']);
  const groups = ['collection', 'kind'].flatMap((key) => [...Map.groupBy(marks, (mark) => mark[key])]);
  for (const [name, some] of [['all', marks], ...groups])
    printRow([
      name,
      ...[false, true].map((isUncovered) =>
        tally(some.filter(({ kind }) => (kind === NOT_COVERED) === isUncovered)),
      ),
    ]);
}

function discountedGain(hits) {
  return hits.slice(0, RANKS).reduce((sum, isHit, rank) => sum + (isHit ? 1 / Math.log2(rank + 2) : 0), 0);
}

function measureSearch(folder) {
  const files = Object.fromEntries(
    readLines(join(folder, 'corpus.jsonl')).map(({ _id, title, text }) => [
      `${_id}.md`,
      `# ${title}\n\n${text}\n`,
    ]),
  );
  const queries = readLines(join(folder, 'queries.jsonl'));
  return withNode({ files }, async (node) => {
    let total = 0;
    for (const { text, relevant } of queries) {
      const { documents } = await node.call('search', { question: text, limit: RANKS });
      const hits = documents.map(({ path }) => relevant.some((id) => path === `${id}.md`));
      total += discountedGain(hits) / discountedGain(relevant.map(() => true));
    }
    return `${(total / queries.length).toFixed(3)} over ${queries.length} queries`;
  });
}

function printRow(cells) {
  console.log(
    cells
      .map((cell) => String(cell).padEnd(17))
      .join('')
      .trimEnd(),
  );
}

try {
  const [folder, ...named] = positionals;
  if (!folder) throw new Error(`Usage: ${USAGE}`);
  const [real, xquad, scifact] = ['real', 'xquad', 'scifact'].map((name) => join(folder, name));
  const isWanted = (set) => existsSync(set) && (named.length === 0 || named.includes(basename(set)));
  if (![real, xquad, scifact].some(isWanted))
    throw new Error(`${folder} holds none of the sets real, xquad and scifact.`);
  if (isWanted(real)) await printCollections(real);
  if (isWanted(xquad)) {
    printRow(['XQuAD', 'questions', 'answer in reply', 'article first', 'not found without it']);
    for (const language of readdirSync(xquad).filter((name) => existsSync(join(xquad, name, 'vault'))))
      printRow([language, ...(await measureAnswers(join(xquad, language)))]);
  }
  if (isWanted(scifact)) console.log(`SciFact nDCG@${RANKS}: ${await measureSearch(scifact)}`);
  for (const [name, { total, misses }] of Object.entries(await scoreRedaction()))
    console.log(`Redaction, ${name}: ${total - misses.length} of ${total}`);
} catch (error) {
  console.error(`The evaluation failed: ${error.message}`);
  process.exitCode = 1;
}
