import { isDeepStrictEqual } from 'node:util';
import type { Ruling } from '../../gate/operation.ts';
import { principalOf } from '../../gate/principal.ts';
import { type Answer, type Serving, serving } from '../../gate/served.ts';
import { decideOnEntry } from '../../gate/subject.ts';
import { isInForce } from '../../policy/bond-engine.ts';
import { CATALOG, type Arguments } from '../../protocol/catalog/catalog.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { MINUTE } from '../../protocol/time.ts';
import type { Change, SharedRule } from '../../protocol/wire.ts';
import { type CallCardNeeds, callCard } from '../access/call-card.ts';
import { isHigher, revoke, setLevel } from './bonds.ts';
import { sharedPartOf, tellDevices } from './devices.ts';
import type { Peering } from './parts.ts';

type Needs = Peering & CallCardNeeds;

type Loosening = 'peers.set' | 'rules.add' | 'rules.remove';

/** A looser change is only a wish. One that has no card to wait on is dropped, so that it holds up no revocation. */
function offer<Name extends Loosening>(
  core: Needs,
  device: string,
  name: Name,
  input: Arguments<Name>,
): false {
  try {
    const parsed = CATALOG[name].input.parse(input);
    core.store.database.transaction(() =>
      core.approvals.raise(callCard(core, principalOf(device), name, CATALOG[name], parsed)),
    );
  } catch (error) {
    if (!(error instanceof NuncioError)) throw error;
  }
  return false;
}

function sameRule({ store }: Needs, shared: SharedRule): string | undefined {
  return store.rules.withHits().find((rule) => isDeepStrictEqual(sharedPartOf(rule), { ...shared }))?.id;
}

function addRule(core: Needs, device: string, shared: SharedRule): boolean {
  const { rules } = core.store;
  const { effect, kind, pattern, subject, expires } = shared;
  if (sameRule(core, shared) || !isInForce(shared, Date.now())) return false;
  if (effect === 'allow') {
    const minutes = expires && Math.ceil((expires - Date.now()) / MINUTE);
    const lifetime = minutes
      ? minutes < 10_000
        ? `${minutes}m`
        : `${Math.min(9999, Math.floor(minutes / 1440))}d`
      : undefined;
    return offer(core, device, 'rules.add', {
      effect,
      kind,
      pattern,
      peer: subject ?? undefined,
      for: lifetime,
    });
  }
  if (rules.withHits().filter((rule) => rule.author === device).length >= LIMITS.agentRules) return false;
  rules.add({ ...shared, overrides: [] }, device);
  return true;
}

/** Returns whether the change tightened something here. */
function apply(core: Needs, device: string, change: Change): boolean {
  if (change.type === 'add-rule') return addRule(core, device, change.rule);
  if (change.type === 'remove-rule') {
    const id = sameRule(core, change.rule);
    return id !== undefined && offer(core, device, 'rules.remove', { id });
  }
  const peer = core.store.peers.get(change.peer);
  if (!peer)
    return (change.type === 'revoke' || change.level === 'blocked') && core.store.devices.bar(change.peer);
  if (change.type === 'revoke') return revoke(core, peer) !== peer;
  if (isHigher(change.level, peer.level)) {
    return (
      (peer.state === 'bonded' || peer.level === 'blocked') &&
      offer(core, device, 'peers.set', { peer: peer.id, level: change.level })
    );
  }
  return change.level !== peer.level && setLevel(core, peer, change.level) !== peer;
}

/** What tightens is applied and passed on. What loosens becomes a card, so a stolen device cannot spread it. */
export const receiveChanges =
  (core: Needs): Serving<'state.sync'> =>
  (attempt, received) => {
    const { store } = core;
    const device = attempt.who.id;
    const answer: Answer = {};
    const decide = (): Ruling => decideOnEntry(store, attempt.who, { operation: 'state.sync' });
    return {
      ...serving(store, attempt, received, answer),
      decide,
      act() {
        if (decide().verdict !== 'allow') throw new NuncioError('denied');
        for (const { number, change } of received.message.body.changes) {
          if (number <= store.devices.appliedThrough(device)) continue;
          store.devices.markApplied(device, number);
          if (apply(core, device, change)) tellDevices(core, change, device);
        }
        answer.reply = { outcome: 'synced' };
      },
    };
  };
