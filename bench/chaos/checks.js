import { isDeepStrictEqual } from 'node:util';
import { PRIVATE_NAME, PRIVATE_WORD } from './notes.js';

const parsed = (database, column, table) =>
  database.all(`select ${column} as json from ${table}`).map(({ json }) => JSON.parse(json));

/** What is on disk, read past the node and its caches. */
function readStore(node) {
  return node.withStore(({ database }) => ({
    audit: parsed(database, 'record', 'audit order by sequence'),
    cards: parsed(database, 'card', 'cards'),
    outbox: database.all('select id from outbox').map(({ id }) => id),
  }));
}

export async function gatherEvidence({ alice, bob, seen, guests }) {
  const verify = (node) =>
    node.call('audit.verify').then(
      () => [],
      (error) => [`${node.name}: ${error.message}`],
    );
  const revoked = guests.filter(({ id }) => seen.revoked.includes(id));
  // A closed connection is a refusal too.
  const probe = async (guest) => ({ id: guest.id, reply: await guest.list().catch(() => undefined) });
  return {
    seen,
    probes: await Promise.all(revoked.map(probe)),
    chainFaults: (await Promise.all([alice, bob].map(verify))).flat(),
    rules: (await alice.call('rules.list')).rules,
    alice: readStore(alice),
    bob: { id: bob.id, ...readStore(bob) },
  };
}

const missing = (what, wanted, present) =>
  [...new Set(wanted).difference(new Set(present))].map((id) => `${what} ${id} is missing`);

const repeated = (what, keys) =>
  [...Map.groupBy(keys, (key) => key)].flatMap(([key, all]) =>
    all.length > 1 ? [`${what} ${key}: ${all.length} times`] : [],
  );

const disclosures = ({ audit }) => audit.filter(({ left }) => left?.outcome === 'answered');
const revocations = ({ audit }) =>
  new Map(
    audit
      .filter(({ intent, decision }) => intent === 'revoke' && decision === 'allow')
      .map(({ peer, sequence }) => [peer, sequence]),
  );
const notes = ({ cards }) =>
  cards.filter(({ asker }) => asker === 'trigger:notes').map((card) => card.summary);

const differences = (wanted, got) =>
  Object.keys({ ...wanted, ...got }).filter((name) => wanted[name] !== got[name]);

/** Each returns what it found wrong. */
export const CHECKS = {
  audited({ seen, alice, bob }) {
    const recorded = Map.groupBy(disclosures(alice), ({ asked }) => asked.request);
    const isRecorded = ({ request, content }) =>
      recorded
        .get(request)
        ?.some(({ left }) => isDeepStrictEqual(left.content, { ...left.content, ...content }));
    const arrived = alice.audit.flatMap(({ peer, asked }) => (peer === bob.id && asked?.request) || []);
    const sent = bob.audit.map(({ left }) => left?.request);
    return [
      ...seen.replies
        .filter((reply) => !isRecorded(reply))
        .map(({ request }) => `no record of reply ${request}`),
      ...missing("Bob's record of request", arrived, sent),
    ];
  },

  chain: ({ chainFaults }) => chainFaults,

  kept({ seen, alice, bob, rules }) {
    const ids = (rows) => rows.map(({ id }) => id);
    const approved = alice.cards.filter(({ state }) => state !== 'pending' && state !== 'denied');
    return [
      ...missing('card', seen.cards, ids(alice.cards)),
      ...missing('the approval of', seen.approvals, ids(approved)),
      ...missing('rule', seen.rules, ids(rules)),
      ...missing('request', seen.requests, bob.outbox),
      ...missing('the note of delivery', seen.deliveries, notes(alice)),
    ];
  },

  once({ seen, alice, rules }) {
    // Sending the same release again is allowed. Another request, or another roll of the dice, is not.
    const releases = disclosures(alice)
      .filter(({ rule }) => rule.startsWith('card:'))
      .map(({ rule, asked, left }) => `${rule} ${asked.request} ${left.content.output?.roll}`);
    const spent = [...new Set(releases)].map((release) => release.split(' ')[0]);
    const patterns = rules.map(({ pattern }) => pattern).filter((pattern) => pattern.startsWith('agents-'));
    return [
      ...repeated('approved', seen.approvals),
      ...repeated('released', spent),
      ...repeated('added rule', patterns),
      ...repeated('ran delivery', notes(alice)),
    ];
  },

  revoked({ alice, probes }) {
    const revokedAt = revocations(alice);
    return [
      ...probes.filter(({ reply }) => reply?.outcome === 'answered').map(({ id }) => `${id} got an answer`),
      ...disclosures(alice)
        .filter(({ peer, sequence }) => sequence > revokedAt.get(peer))
        .map(({ peer, sequence }) => `record ${sequence} served ${peer}`),
    ];
  },

  found({ seen, alice }) {
    // Every such question, whoever asked it, is answered by a note that was indexed before the first round.
    const revokedAt = revocations(alice);
    const denials = alice.audit
      .filter(({ asked, left }) => left?.outcome === 'not-found' && /sauna|boat/.test(asked?.question))
      // A peer that is revoked during its search rightly finds nothing.
      .filter(({ peer, sequence }) => sequence < (revokedAt.get(peer) ?? Infinity));
    return [
      ...denials.map(({ sequence, asked }) => `record ${sequence} is a false "not found": ${asked.question}`),
      ...seen.lookups
        .filter(({ wanted, got }) => !got.includes(wanted))
        .map(({ question, wanted, got }) => `"${question}" got "${got}", and not "${wanted}"`),
    ];
  },

  private({ seen, alice }) {
    const tells = (sent) =>
      [PRIVATE_WORD, PRIVATE_NAME].some((word) => JSON.stringify(sent ?? '').includes(word));
    return [
      ...seen.lookups.filter(({ pried }) => tells(pried)).map(() => 'Carol was told of a private note'),
      ...disclosures(alice)
        .filter(({ left }) => tells([left.content?.answer, left.content?.sources, left.content?.documents]))
        .map(({ sequence }) => `record ${sequence} shares a private note`),
    ];
  },

  resumed: ({ seen }) =>
    seen.resumed
      .filter(({ outcome }) => outcome !== 'answered' && outcome !== 'bonded')
      .map(({ what, outcome }) => `${what} ended as ${outcome}`),

  upgraded: ({ seen }) =>
    seen.upgrades.flatMap(({ wanted, got }) => [
      ...(got.command.startsWith('0 ') && got.integrity === 'ok' ? [] : [`it does not open: ${got.command}`]),
      ...differences(wanted, got).map((part) => `${part} differs from that of an undisturbed upgrade`),
    ]),

  applied: ({ seen }) =>
    seen.applies.flatMap(({ before, wanted, killed, again, waiting, got }) => [
      ...Object.keys({ ...before, ...wanted })
        .filter((path) => killed[path] !== before[path] && killed[path] !== wanted[path])
        .map((path) => `${path} was not whole after the kill`),
      ...(again === 'applied' ? [] : [`applying again failed: ${again}`]),
      ...differences(wanted, got).map((path) => `${path} is ${path in wanted ? 'wrong' : 'left over'}`),
      ...waiting.map((path) => `${path} still waits to be applied`),
    ]),

  health: ({ seen }) =>
    seen.healths
      .filter(({ health, troubles }) => health === 'ok' || !/disk|room/i.test(troubles.join()))
      .map(({ health, troubles }) => `with a full disk it was ${health}: ${troubles.join(' ')}`),
};

export const violationsIn = (evidence) =>
  Object.entries(CHECKS).flatMap(([name, check]) => check(evidence).map((found) => `${name}: ${found}`));
