// Usage: npm run eval -- DATA_FOLDER
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { TestNode } from '../test/support/node.js';
import { readLines } from './corpus.js';
import { scoreRedaction } from './redaction/score.js';

const RANKS = 10;

const percent = (count, total) => `${((100 * count) / total).toFixed(1)}%`;

async function withNode(files, work) {
  const node = await TestNode.create({ files });
  try {
    return await work(await node.up());
  } finally {
    await node.remove();
  }
}

function measureAnswers(folder) {
  const vault = join(folder, 'vault');
  const files = Object.fromEntries(readdirSync(vault).map((name) => [name, readFileSync(join(vault, name))]));
  const questions = readLines(join(folder, 'questions.jsonl'));
  return withNode(files, async (node) => {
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
  return withNode(files, async (node) => {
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
  const [folder, ...extra] = process.argv.slice(2);
  if (!folder || extra.length > 0) throw new Error('Usage: npm run eval -- DATA_FOLDER');
  const [xquad, scifact] = [join(folder, 'xquad'), join(folder, 'scifact')];
  if (!existsSync(xquad) && !existsSync(scifact))
    throw new Error(`${folder} holds neither xquad nor scifact.`);
  if (existsSync(xquad)) {
    printRow(['XQuAD', 'questions', 'answer in reply', 'article first', 'not found without it']);
    for (const language of readdirSync(xquad).filter((name) => existsSync(join(xquad, name, 'vault'))))
      printRow([language, ...(await measureAnswers(join(xquad, language)))]);
  }
  if (existsSync(scifact)) console.log(`SciFact nDCG@${RANKS}: ${await measureSearch(scifact)}`);
  for (const [name, { total, misses }] of Object.entries(await scoreRedaction()))
    console.log(`Redaction, ${name}: ${total - misses.length} of ${total}`);
} catch (error) {
  console.error(`The evaluation failed: ${error.message}`);
  process.exitCode = 1;
}
