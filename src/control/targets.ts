import type { Core } from '../actors/core.ts';
import { sensitivityOf } from '../policy/labels.ts';
import type { Target } from '../protocol/catalog/method.ts';
import { NuncioError } from '../protocol/errors.ts';
import { isWithin } from '../protocol/paths.ts';
import type { SettingKey } from '../protocol/settings.ts';

export interface Described {
  /** Shown on the card. */
  shown: string;
  /** Whatever else the approval is bound to. */
  bound?: unknown;
}

const MOST_PATHS_SHOWN = 50;

/** Each kind of target as it stands now. A card's fingerprint is the hash of this. */
export const TARGETS: Record<Target, (core: Core, input: never) => Described> = {
  node: ({ identity }) => ({ shown: '', bound: identity.id }),

  peer: ({ store }, input: { peer: string }) => {
    const { id, name, state, level, ceiling, since } = store.peers.resolve(input.peer);
    return { shown: `${name} (${id}) is ${state}, at level ${level}.`, bound: [ceiling, since] };
  },

  setting: ({ store }, { key }: { key: SettingKey }) => ({
    shown: `${key} is ${JSON.stringify(store.settings.get(key))}.`,
  }),

  label: ({ store, library }, { path }: { path: string }) => {
    const beneath = store.documents
      .all()
      .filter((document) => document.state !== 'gone' && isWithin(path, document.path));
    const paths = beneath.slice(0, MOST_PATHS_SHOWN).map((document) => document.path);
    const now = `${path} is ${sensitivityOf(store.labels.current(), path)}, and holds ${beneath.length} files:`;
    return {
      shown: [now, ...paths, ...(beneath.length > paths.length ? ['…'] : [])].join('\n'),
      bound: beneath.map((document) => [document.path, document.stamp, library.isUnchangedOnDisk(document)]),
    };
  },

  rule: ({ store }, { id }: { id: string }) => {
    const rule = store.rules.current().find((each) => each.id === id);
    if (!rule) throw new NuncioError('not-found', `There is no rule ${id}.`);
    return {
      shown: `Rule ${id}: ${rule.effect} ${rule.kind} ${rule.pattern} for ${rule.subject ?? 'every peer'}.`,
    };
  },
};
