// P12. The real Core, with the Vault's and the Brain's handlers in its own process.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createBrainHandlers } from '../../src/confined/brain/handlers.ts';
import { createVaultHandlers } from '../../src/confined/vault/handlers.ts';
import { openCore } from '../../src/core/open.ts';
import { CONDITIONS, HANDLERS } from '../../src/core/tables.ts';
import { controlCall } from '../../src/features/access/dispatch.ts';
import { toolCall } from '../../src/features/agents/tool-calls.ts';
import { issueInvite } from '../../src/features/peers/invitations.ts';
import { receive } from '../../src/features/peers/reception.ts';
import { Meaning } from '../../src/features/sharing/meaning.ts';
import { ModelTurns } from '../../src/features/sharing/writing-model.ts';
import { AGENT, OWNER, principalOf, STRANGER, triggerNamed } from '../../src/gate/principal.ts';
import { CATALOG } from '../../src/protocol/catalog/catalog.ts';
import { READS, SENSITIVITIES } from '../../src/protocol/terms.ts';
import { newId } from '../../src/system/random-id.ts';
import { SEEDED } from '../policy/arbitraries.js';
import { TestNode } from '../support/node.js';
import { newSender } from '../support/signing-peer.js';

const NOTES = { 'trips/ferry.md': 'ferry', 'trips/tram.md': 'tram', 'home/boiler.md': 'boiler' };
const PLACES = ['.', 'trips', 'home', 'trips/ferry.md'];
const VERDICTS = { answered: 'allow', pending: 'approval-required' };
let node, core, close, workspace;

const effect = fc.constantFrom('allow', 'ask', 'deny');
const rule = (kinds, patterns, subjects) =>
  fc.record({
    effect,
    kind: fc.constantFrom(...kinds),
    pattern: fc.constantFrom(...patterns),
    subject: fc.constantFrom(...subjects),
  });
const scenes = fc.record({
  labels: fc.tuple(...PLACES.map(() => fc.constantFrom(...SENSITIVITIES, 'public', 'friends'))),
  rules: fc.array(
    fc.oneof(
      { weight: 3, arbitrary: rule(['read', 'budget', ...READS], PLACES, [null, 'peer', 'agent']) },
      rule(['task.submit'], ['.', 'count'], [null, 'peer', 'agent', 'trigger:news']),
      rule(['command'], ['make'], ['agent', 'trigger:news']),
      rule(['question'], ['*'], ['agent']),
    ),
    { maxLength: 5 },
  ),
  level: fc.constantFrom('friend', 'friend', 'trusted', 'device', 'blocked'),
  isSpent: fc.boolean(),
  isPaused: fc.constantFrom(false, false, false, true),
  operation: fc.constantFrom(...READS, 'summary.read', 'task.submit'),
  path: fc.constantFrom(...Object.keys(NOTES)),
});

const call = (method, input) => core.dispatch({ ...OWNER, dispatch: core.dispatch }, method, input);
const writes = () => core.store.database.get('select total_changes() as count').count;

beforeAll(async () => {
  const files = Object.fromEntries(
    Object.entries(NOTES).map(([path, word]) => [path, `The ${word} is ${word.length} years old.\n`]),
  );
  node = await TestNode.create({ files });
  mkdirSync((workspace = join(node.folder, 'project')));
  ({ core, close } = openCore(node.home));
  core.store.database.run('pragma synchronous = off');
  const queueOf = (handlers) => ({ call: async (kind, input) => handlers[kind](input) });
  const vault = queueOf(createVaultHandlers({ vault: node.vault, index: node.home.index }));
  const brain = queueOf(createBrainHandlers());
  const tools = queueOf({ validate: () => ({}), run: () => ({ output: 3 }) });
  core.running = {
    processes: { vault, tools },
    meaning: new Meaning(core, vault, brain),
    modelTurns: new ModelTurns(core.store, brain),
  };
  core.documents.attach(vault);
  await core.documents.refresh();
  await call('workspaces.add', { path: workspace });
  await call('tools.add', {
    manifest: { name: 'count', description: 'Counts.', input: {}, output: {} },
    code: 'export default () => 3',
  });
  await call('tools.enable', { name: 'count' });
});
afterAll(async () => {
  core.documents.detach();
  close();
  await node.remove();
});

/** Returns a new peer, under the scene's policy. */
async function stage({ labels, rules, level, isSpent, isPaused, path }) {
  const { store, approvals } = core;
  const sender = newSender(newId(4));
  await receive(core, sender, sender.sign(node.id, sender.joinWith(issueInvite(core, 'friend').invite)));
  store.peers.save({ ...store.peers.get(sender.id), level });
  for (const card of approvals.pending()) approvals.withdraw(card, 'The scene is over.');
  for (const { id } of store.rules.current()) store.rules.remove(id);
  for (const { subject, ...each } of rules)
    store.rules.add(
      { ...each, subject: subject === 'peer' ? sender.id : subject, expires: null, overrides: [] },
      'owner',
    );
  PLACES.forEach((place, at) => store.labels.set(place, labels[at], 'owner'));
  const { id: document, hash: version } = store.documents.at(path);
  if (isSpent) store.ledger.charge(sender.id, [{ document, version, sentence: 'earlier', characters: 9999 }]);
  store.facts.set('isPaused', isPaused);
  await core.documents.settle();
  return principalOf(sender.id);
}

function messageFor({ operation: intent, path }) {
  const question = NOTES[path];
  const asked = {
    'summary.read': { question },
    'snippet.read': { path, question },
    'file.read': { path },
    'task.submit': { tool: 'count', input: {} },
  };
  return { intent, body: { request: newId(8), ...asked[intent] } };
}

async function expectAgreement(who, operation, input) {
  const before = writes();
  const explained = await core.gate.explain(who, operation, input);
  expect(writes()).toBe(before);
  const ran = await core.gate.run(who, operation, input);
  const course = ({ ending, states, decision }) => ({ ending, states, decision });
  expect(course(explained)).toEqual(course(ran));
  return ran;
}

test('what the gate explains is what it does, for every kind of principal', async () => {
  const seen = new Set();
  const control = controlCall(core, { handlers: { ...HANDLERS, ask: () => ({}) }, conditions: CONDITIONS });
  const property = fc.asyncProperty(scenes, async (scene) => {
    const peer = await stage(scene);
    const tryOut = async (who, operation, input) => {
      const { ending, decision } = await expectAgreement(who, operation, input);
      seen.add(`${who.kind} ${ending}`).add(decision.rules[0]);
    };
    for (const who of [peer, STRANGER, AGENT, triggerNamed('news'), OWNER])
      await tryOut(who, core.intents[scene.operation], { message: messageFor(scene) });
    for (const who of [AGENT, triggerNamed('news')])
      await tryOut(who, toolCall(core), {
        call: { agent: 'test', cwd: workspace, actions: [{ type: 'command', text: 'make' }] },
      });
    for (const caller of [AGENT, OWNER])
      for (const [name, params] of Object.entries({
        ask: { peer: peer.id, question: 'Why?' },
        'peers.rename': { peer: peer.id, name: newId(4) },
      }))
        await tryOut(caller, control, { caller, name, method: CATALOG[name], params });
  });
  await fc.assert(property, { ...SEEDED, numRuns: 80, endOnFailure: true });
  const endings = ['peer', 'agent', 'trigger'].flatMap((kind) =>
    ['answered', 'pending', 'deny', 'failed'].map((ending) => `${kind} ${ending}`),
  );
  expect([...seen]).toEqual(
    expect.arrayContaining([
      ...endings,
      'peer not-found',
      'stranger deny',
      'owner answered',
      'owner done',
      'agent done',
      'limit:budget',
      'limit:paused',
    ]),
  );
});

test('a check, a trace, the matrix and a view as the peer all say what the peer then gets', async () => {
  const seen = new Set();
  const reads = scenes.filter(({ operation }) => operation !== 'task.submit');
  const property = fc.asyncProperty(reads, async (scene) => {
    const { operation, path } = scene;
    const who = await stage(scene);
    const [peer, question] = [who.id, NOTES[path]];
    const checked = await call('check.peer', { peer, operation, path });
    const traced = await call('review.request', { peer, operation, path });
    const { askers, folders } = await call('review.matrix', { folder: path });
    const cell =
      folders[0].cells[askers.indexOf(core.store.peers.get(peer).name)]?.[READS.indexOf(operation)];
    const viewed =
      operation === 'summary.read' &&
      (await call('ask', { peer: 'self', as: peer, question }).catch(({ code }) => ({ code })));

    const { ending, states, result, card } = await core.conversations.serve(who, {
      message: messageFor(scene),
    });
    const drawsOnIt = JSON.stringify([result.reply, card?.shows]).includes(path);
    const got = (drawsOnIt && VERDICTS[ending]) || 'deny';
    seen.add(got);
    // A listing waits as a whole, if any document in it needs the owner.
    const isHeldForAnother =
      operation === 'metadata.read' && ending === 'pending' && checked.decision === 'allow';
    if (!isHeldForAnother) expect(checked.decision).toBe(got);
    expect(traced).toMatchObject({ decision: checked.decision, rules: checked.rules });
    if (operation !== 'metadata.read') expect(traced.states).toEqual(states);
    if (cell)
      expect([cell.allowed, cell.asked]).toEqual(
        [checked.decision === 'allow', checked.decision === 'approval-required'].map(Number),
      );
    const { outcome, code } = result.reply;
    if (viewed) expect(viewed).toMatchObject(code ? { code } : { states, outcome });
    core.store.peers.forget(peer);
  });
  core.store.database.run('delete from peers');
  await fc.assert(property, { ...SEEDED, numRuns: 120, endOnFailure: true });
  expect(seen).toEqual(new Set(['allow', 'approval-required', 'deny']));
});
