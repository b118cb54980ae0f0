import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { bond, TestNode } from '../../test/support/node.js';
import { RAISED } from '../friends.js';
import { loadAbstracts } from '../corpus.js';
import { median, timed } from '../measure.js';
import { byRole, sum, usageOf, usageOfNode } from '../usage.js';

const WARM_UP_QUESTIONS = 10;
const QUESTIONS = 60;

function startMiniSearch(cleanup, folder) {
  const child = fork(join(import.meta.dirname, 'scale-minisearch.js'), [folder]);
  cleanup.defer(() => child.kill());
  const ended = once(child, 'exit').then(() => []);
  async function reply() {
    const [message] = await Promise.race([once(child, 'message'), ended]);
    if (!message) throw new Error('MiniSearch ended early');
    return message;
  }
  function search(question) {
    child.send(question);
    return reply();
  }
  return { pid: child.pid, indexed: reply(), search };
}

/** Both are timed from the start of their process. */
async function firstIndex(cleanup, files, copies) {
  const created = await TestNode.create({ labels: { '.': 'friends' }, settings: RAISED });
  const node = cleanup.adopt(created, () => created.remove());
  // A last line of its own keeps each copy from counting as the same document.
  for (let copy = 0; copy < copies; copy++)
    for (const [path, text] of Object.entries(files)) node.write(`${copy}/${path}`, `${text}Copy ${copy}.\n`);
  const documents = copies * Object.keys(files).length;

  const { ms } = await timed(() => node.up());
  const usage = await usageOfNode(node);
  const indexed = node.withStore((store) => store.documents.indexed().length);
  const miniSearch = startMiniSearch(cleanup, node.vault);
  const baseline = await timed(() => miniSearch.indexed);
  if (indexed !== documents || baseline.documents !== documents)
    throw new Error(
      `of ${documents} documents, Nuncio indexed ${indexed} and MiniSearch ${baseline.documents}`,
    );
  const ours = { ms, cpuSeconds: sum(usage, 'cpuSeconds'), peak: sum(usage, 'peak') };
  return {
    node,
    miniSearch,
    documents,
    usage,
    ours,
    theirs: { ms: baseline.ms, ...usageOf(miniSearch.pid) },
  };
}

const shown = ({ ms, cpuSeconds, peak }) =>
  `${(ms / 1000).toFixed(1)} s, ${cpuSeconds.toFixed(1)} s of CPU, peak ${peak.toFixed(0)} MB`;

function ratios(first, second) {
  const ratio = (figure) => (first[figure] / second[figure]).toFixed(2);
  return `time ${ratio('ms')}, CPU ${ratio('cpuSeconds')}, memory ${ratio('peak')}`;
}

const indexRows = ({ documents, usage, ours, theirs }) => ({
  [`Index of ${documents}`]: `${shown(ours)} (CPU: ${byRole(usage, 'cpuSeconds', 1)})`,
  [`MiniSearch, ${documents}`]: `${shown(theirs)}; ratios: ${ratios(ours, theirs)}`,
});

/** Nuncio's CPU time is that of every process of both nodes. */
async function askByTurns({ bob, node, miniSearch }, questions) {
  const cpuSeconds = async () => ({
    ours: sum([...(await usageOfNode(node)), ...(await usageOfNode(bob))], 'cpuSeconds'),
    theirs: usageOf(miniSearch.pid).cpuSeconds,
  });
  const before = await cpuSeconds();
  const turns = [];
  for (const question of questions) {
    const { outcome, ms } = await timed(() => bob.ask(node, question));
    if (outcome !== 'answered' && outcome !== 'not-found') throw new Error(`a question ended as ${outcome}`);
    turns.push({ outcome, ours: ms, theirs: (await miniSearch.search(question)).ms });
  }
  const after = await cpuSeconds();
  const [ours, theirs] = ['ours', 'theirs'].map((side) => ({
    ms: median(turns.map((turn) => turn[side])),
    cpuMs: (1000 * (after[side] - before[side])) / turns.length,
  }));
  return { answered: turns.filter(({ outcome }) => outcome === 'answered').length, ours, theirs };
}

/** The first index of the abstracts, once and many times over, and then a friend's questions. */
export async function scale({ dataFolder, counts: { copies }, cleanup }) {
  const { name, files, questions } = loadAbstracts(dataFolder);
  const small = await firstIndex(cleanup, files, 1);
  const large = copies === 1 ? small : await firstIndex(cleanup, files, copies);
  const bob = await cleanup.adopt(await TestNode.create({ name: 'bob' }), (node) => node.remove()).up();
  await bond(large.node, bob);

  const compared = { bob, node: large.node, miniSearch: large.miniSearch };
  await askByTurns(compared, questions.slice(0, WARM_UP_QUESTIONS));
  const { answered, ours, theirs } = await askByTurns(compared, questions.slice(-QUESTIONS));
  if (answered < QUESTIONS / 2) throw new Error(`only ${answered} questions were answered`);
  const each = ({ ms, cpuMs }) => `median ${ms.toFixed(1)} ms, mean CPU ${cpuMs.toFixed(1)} ms`;
  const ratio = (figure) => (ours[figure] / theirs[figure]).toFixed(2);
  return {
    input: `${name}, ${large.documents} documents; ${answered} of ${QUESTIONS} questions answered`,
    rows: {
      ...indexRows(small),
      ...indexRows(large),
      Growth: ratios(large.ours, small.ours),
      Ask: each(ours),
      "MiniSearch's query": `${each(theirs)}; ratios: time ${ratio('ms')}, CPU ${ratio('cpuMs')}`,
    },
  };
}
