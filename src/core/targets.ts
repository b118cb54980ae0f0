import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { agentNamed } from '../features/agents/presets.ts';
import { draftRule } from '../features/review/rules.ts';
import { subjectName } from '../gate/standing.ts';
import { describeRule } from '../policy/explain.ts';
import { sensitivityOf } from '../policy/labels.ts';
import type { Input } from '../protocol/catalog/catalog.ts';
import type { Described, Target } from '../protocol/catalog/method.ts';
import { NuncioError } from '../protocol/errors.ts';
import { isWithin } from '../protocol/paths.ts';
import type { SettingKey } from '../protocol/settings.ts';
import { STARTER_RULES } from '../protocol/starter-rules.ts';
import { ASSERTION_PREFIX } from '../store/rules.ts';
import type { Store } from '../store/store.ts';
import { ACCESS_TARGETS } from './access-targets.ts';
import type { Core } from './core.ts';

const MOST_PATHS_SHOWN = 50;

/** Each kind of target as it stands now. A card's fingerprint is the hash of this. */
export const TARGETS: Record<Target, (core: Core, input: never) => Described> = {
  ...ACCESS_TARGETS,

  node: ({ identity }) => ({ shown: '', bound: identity.id }),

  peer: ({ store }, input: { peer: string }) => {
    const { id, name, state, level, ceiling, since } = store.peers.resolve(input.peer);
    return { shown: `${name} (${id}) is ${state}, at level ${level}.`, bound: [ceiling, since] };
  },

  hook: (_core, { agent, file }: Input<'setup.undo'>) => ({
    shown: `Without the hook in ${file}, Nuncio no longer sees the tool calls of ${agent}.`,
  }),

  'starter-rules': () => ({
    shown: `It would allow: ${STARTER_RULES.map(({ pattern }) => pattern).join(', ')}.`,
  }),

  setting: ({ store }, { key }: { key: SettingKey }) => ({
    shown: `${key} is ${JSON.stringify(store.settings.get(key))}.`,
  }),

  label: ({ store, documents }, { path, sensitivity, open }: Input<'label'>) => {
    const beneath = store.documents
      .all()
      .filter((document) => document.state !== 'gone' && isWithin(path, document.path));
    const paths = beneath.slice(0, MOST_PATHS_SHOWN).map((document) => document.path);
    const now = `${path} is ${sensitivityOf(store.labels.current(), path)}, and holds ${beneath.length} files:`;
    const opening = `--open also lets their contacts and their door and wifi codes leave, with no budget. "nuncio vault removed PATH --if-open ${sensitivity}" lists those lines.`;
    return {
      shown: [
        now,
        ...paths,
        ...(beneath.length > paths.length ? ['…'] : []),
        ...(open ? [opening] : []),
      ].join('\n'),
      bound: beneath.map((document) => [
        document.path,
        document.stamp,
        documents.isUnchangedOnDisk(document),
      ]),
    };
  },

  rule: ({ store }, { id }: { id: string }) => ({ shown: describeStoredRule(store, id) }),

  assertion: ({ store }, { id }: { id: string }) => ({
    shown: describeStoredRule(store, ASSERTION_PREFIX + id),
  }),

  'new-rule': (core, input: Input<'rules.add'>) => {
    const rule = draftRule(core, input);
    const peer = rule.subject === null ? undefined : core.store.peers.get(rule.subject);
    return {
      shown: `It would add: ${describeRule(rule, subjectName(core.store, rule.subject))}.`,
      bound: [peer?.id, peer?.level, peer?.since],
    };
  },

  workspace: ({ store }, { path }: { path: string }) => {
    const real = existsSync(path) ? realpathSync(path) : path;
    return { shown: `${real} is ${store.workspaces.all().includes(real) ? '' : 'not '}a workspace.` };
  },

  // A link that is moved meanwhile must not send the file elsewhere.
  'output-file': (_core, { out }: { out: string }) => {
    const real = existsSync(dirname(out)) ? join(realpathSync(dirname(out)), basename(out)) : out;
    return { shown: `${real} ${existsSync(real) ? 'exists already' : 'would be a new file'}.` };
  },

  'new-run': (core, { agent, workspace, prompt }: Input<'run'>) => ({
    shown: `It would start ${agent} in ${workspace}, with the prompt:\n${prompt}`,
    bound: agentNamed(core, agent),
  }),

  trigger: ({ store }, { name }: { name: string }) => describeTrigger(store, name),

  delivery: ({ store }, { delivery }: { delivery: string }) => {
    const found = store.deliveries.find(delivery);
    if (!found) throw new NuncioError('not-found', `There is no delivery ${delivery}.`);
    const { shown, bound } = describeTrigger(store, found.trigger);
    return { shown: `Delivery ${found.number}: ${found.event} for ${found.subject}.\n${shown}`, bound };
  },

  card: ({ approvals }, { id }: { id: string }) => {
    const card = approvals.get(id);
    return { shown: card ? `Card ${id} is ${card.state}: ${card.summary}` : `There is no card ${id}.` };
  },

  tool: ({ store }, { name }: { name: string }) => {
    const { manifest, code, hash } = store.tools.resolve(name);
    return { shown: `Manifest:\n${JSON.stringify(manifest, null, 2)}\n\nCode:\n${code}`, bound: hash };
  },

  // An agent's wish to end one pause must not end a later one.
  pause: ({ store }) => ({
    shown: `The node is ${store.facts.get('isPaused') ? '' : 'not '}paused.`,
    bound: store.facts.get('pausedAt'),
  }),
};

function describeStoredRule(store: Store, id: string): string {
  const rule = [...store.rules.current(), ...store.rules.withHits('unconfirmed')].find(
    (each) => each.id === id,
  );
  if (!rule) throw new NuncioError('not-found', `Nothing has the id ${id}.`);
  return `${id}: ${describeRule(rule, subjectName(store, rule.subject))}.`;
}

function describeTrigger(store: Store, name: string): Described {
  const { state, definition } = store.triggers.resolve(name);
  return {
    shown: `The trigger ${name} is ${state}:\n${JSON.stringify(definition, null, 2)}`,
    bound: store.tools.get(definition.tool ?? '')?.hash,
  };
}
