import { breachOf, keepingAssertions } from '../../gate/assertions.ts';
import type { Conditions, Handlers } from '../../gate/call.ts';
import { AGENT, isAgent, principalOf, triggerNamed } from '../../gate/principal.ts';
import { allowanceOf, nameOf, sensitivityOfDocument, standingOf, subjectName } from '../../gate/standing.ts';
import { prospect } from '../../gate/subject.ts';
import { isInForce } from '../../policy/bond-engine.ts';
import type { Input, Output } from '../../protocol/catalog/catalog.ts';
import { type Targets, millisecondsIn } from '../../protocol/catalog/method.ts';
import type { RULE_METHODS, RuleView } from '../../protocol/catalog/rules.ts';
import { NuncioError, invalidInput } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { parse } from '../../protocol/parse.ts';
import { vaultPath, WHOLE_VAULT } from '../../protocol/paths.ts';
import { agentRuleKind, type Rule, type RuleKind } from '../../protocol/rules.ts';
import { ASSERTION_PREFIX, type Assertion, type StoredRule } from '../../store/rules.ts';
import type { Store } from '../../store/store.ts';
import { inSlices } from '../../system/slices.ts';
import { checkedPattern } from '../agents/patterns.ts';
import { sharedPartOf, tellDevices } from '../peers/devices.ts';
import type { Peering } from '../peers/parts.ts';
import { requireExisting } from '../sharing/methods.ts';
import type { ReviewNeeds } from './audience.ts';
import { reasonsOf, sentenceOf } from './traces.ts';

type Needs = ReviewNeeds & Peering;

const ruleView = ({ store }: Needs, rule: StoredRule): RuleView => ({
  ...rule,
  subjectName: subjectName(store, rule.subject),
  sentence: sentenceOf(store, rule),
});
const assertionView = ({ store }: Needs, assertion: Assertion) => ({
  ...assertion,
  peerName: nameOf(store, assertion.peer),
});

const isForAgents = (kind: RuleKind): boolean => agentRuleKind.safeParse(kind).success;

function patternFor({ store }: Peering, { kind, pattern }: Input<'rules.add'>): string {
  if (kind === 'question') return pattern === '*' ? pattern : store.peers.resolve(pattern).id;
  return isForAgents(kind)
    ? checkedPattern(kind as never, pattern)
    : parse(vaultPath, pattern, 'invalid-input');
}

function subjectFor({ store }: Peering, { kind, peer, trigger }: Input<'rules.add'>): string | null {
  if (isForAgents(kind) ? peer !== undefined && peer !== AGENT.id : trigger !== undefined) {
    throw invalidInput(`A ${kind} rule cannot be for a ${isForAgents(kind) ? 'peer' : 'trigger'}.`);
  }
  if (isForAgents(kind)) return trigger ? triggerNamed(trigger).id : AGENT.id;
  return peer === undefined ? null : peer === AGENT.id ? peer : store.peers.resolve(peer).id;
}

export function draftRule(core: Peering, input: Input<'rules.add'>): Omit<Rule, 'id'> {
  return {
    effect: input.effect,
    kind: input.kind,
    pattern: patternFor(core, input),
    subject: subjectFor(core, input),
    expires: input.for ? Date.now() + millisecondsIn(input.for) : null,
    overrides: [],
  };
}

function ruleAmong(rules: StoredRule[], id: string, which: string): StoredRule {
  const rule = rules.find((each) => each.id === id);
  if (rule) return rule;
  throw new NuncioError('not-found', `No rule ${which} has the id ${id}.`, '"nuncio rules list" lists them.');
}

export const ruleConditions: Conditions<Needs, typeof RULE_METHODS> = {
  'rules.add': (_core, { effect }) => effect !== 'allow',
};

export const ruleHandlers: Handlers<Needs, typeof RULE_METHODS> = {
  async 'rules.add'(core, input, caller) {
    const { store } = core;
    const draft = draftRule(core, input);
    if (caller.kind === 'owner' && !isForAgents(draft.kind)) {
      if (!caller.onBehalfOf) await core.documents.catchUp();
      if (draft.kind !== 'task.submit') requireExisting(core, draft.pattern);
      else if (draft.pattern !== WHOLE_VAULT) store.tools.resolve(draft.pattern);
    }
    if (
      caller.kind !== 'owner' &&
      store.rules.stored().filter((rule) => isAgent(principalOf(rule.author))).length >= LIMITS.agentRules
    ) {
      throw new NuncioError(
        'denied',
        `Agents have already added ${LIMITS.agentRules} rules.`,
        'Ask the owner to remove some.',
      );
    }
    return () =>
      keepingAssertions(store, () => {
        tellDevices(core, { type: 'add-rule', rule: sharedPartOf(draft) }, caller.onBehalfOf);
        return { rule: ruleView(core, store.rules.add(draft, caller.id)) };
      });
  },

  'rules.list'(core, _input, caller) {
    const shown = (rules: StoredRule[]): RuleView[] =>
      rules
        .filter(
          (rule) =>
            isInForce(rule, Date.now()) && (caller.kind === 'owner' || isAgent(principalOf(rule.author))),
        )
        .map((rule) => ruleView(core, rule));
    const { rules } = core.store;
    return { rules: shown(rules.withHits()), unconfirmed: shown(rules.withHits('unconfirmed')) };
  },

  'rules.widen'(core, { id }) {
    const { rules } = core.store;
    const { workspace, ...rule } = ruleAmong(rules.withHits(), id, 'in force');
    if (workspace === undefined) throw invalidInput('That rule holds everywhere already.');
    return { rule: ruleView(core, rules.save(rule)) };
  },

  'rules.confirm'(core, { id }) {
    const { rules } = core.store;
    const rule = ruleAmong(rules.withHits('unconfirmed'), id, 'that waits to be confirmed');
    return { rule: ruleView(core, rules.save(rule)) };
  },

  'rules.remove'(core, { id }, caller) {
    const { store } = core;
    const rule = store.rules.withHits().find((each) => each.id === id);
    keepingAssertions(store, () => store.rules.remove(id));
    // What was granted on a card never went to other devices.
    if (rule && !rule.workspace && !rule.reach)
      tellDevices(core, { type: 'remove-rule', rule: sharedPartOf(rule) }, caller.onBehalfOf);
    return {};
  },

  async 'check.peer'(core, { peer, operation, path }) {
    const { store } = core;
    const who = principalOf(store.peers.resolve(peer).id);
    const tool = operation === 'task.submit' && path ? store.tools.resolve(path).name : undefined;
    const place = tool ? undefined : path;
    if (place) await core.documents.catchUp().then(() => requireExisting(core, place));
    const explained = core.gate.explainDecision(who, prospect(store), { operation, tool, path: place });
    const { verdict, rules } = explained.decision;
    const declared = place && store.documents.at(place)?.declared;
    const sensitivity = place
      ? sensitivityOfDocument(store, { path: place, declared: declared || null })
      : undefined;
    return { decision: verdict, rules, reasons: reasonsOf(store, explained), sensitivity };
  },

  async 'assertions.add'(core, { peer: name, path }) {
    const peer = core.store.peers.resolve(name);
    await core.documents.catchUp();
    requireExisting(core, path);
    const place = breachOf(core.store, { peer: peer.id, path });
    if (place) {
      const hint =
        'Make it true first, with a stricter label or "nuncio rules add deny read PATH --peer PEER".';
      throw new NuncioError(
        'assertion-broken',
        `That is not true now: ${peer.name} can read ${place}.`,
        hint,
      );
    }
    return () => ({ assertion: assertionView(core, core.store.rules.assert(peer.id, path)) });
  },

  'assertions.list': (core) => ({
    assertions: core.store.rules.assertions().map((each) => assertionView(core, each)),
  }),

  'assertions.remove'({ store }, { id }) {
    store.rules.retract(id);
    return {};
  },

  async disclosures({ store }, { peer: name }) {
    const disclosures: Output<'disclosures'>['disclosures'] = [];
    const only = name ? store.peers.resolve(name).id : undefined;
    await inSlices(store.ledger.accounts(only), ({ peer, document: id }) => {
      const document = store.documents.get(id);
      if (!document) return;
      const { path, characters, hash } = document;
      disclosures.push({
        peer: nameOf(store, peer),
        path,
        ...(document.state === 'gone' && { isGone: true as const }),
        told: store.ledger.told(peer, id, hash ?? ''),
        characters,
        allowance: allowanceOf(store, standingOf(store, principalOf(peer)), document),
      });
    });
    return { disclosures };
  },
};

function describeStoredRule(store: Store, id: string): string {
  const rule = [...store.rules.current(), ...store.rules.withHits('unconfirmed')].find(
    (each) => each.id === id,
  );
  if (!rule) throw new NuncioError('not-found', `Nothing has the id ${id}.`);
  return `${id}: ${sentenceOf(store, rule)}`;
}

export const ruleTargets = {
  rule: ({ store }, { id }: { id: string }) => ({ shown: describeStoredRule(store, id) }),

  assertion: ({ store }, { id }: { id: string }) => ({
    shown: describeStoredRule(store, ASSERTION_PREFIX + id),
  }),

  'new-rule': (core, input: Input<'rules.add'>) => {
    const rule = draftRule(core, input);
    const peer = rule.subject === null ? undefined : core.store.peers.get(rule.subject);
    return {
      shown: `It would add: ${sentenceOf(core.store, rule)}`,
      bound: [peer?.id, peer?.level, peer?.since],
    };
  },
} satisfies Targets<Needs>;
