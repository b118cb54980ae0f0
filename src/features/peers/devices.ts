import { isInForce } from '../../policy/bond-engine.ts';
import type { Rule } from '../../protocol/rules.ts';
import { TRIGGER_SUBJECT } from '../../protocol/terms.ts';
import type { Change, SharedRule } from '../../protocol/wire.ts';
import type { Peering } from './parts.ts';
import { sendToPeer } from './send.ts';

/** Triggers are each device's own. */
const isLocalRule = ({ subject }: Pick<Rule, 'subject'>): boolean =>
  subject?.startsWith(TRIGGER_SUBJECT) ?? false;

export function sharedPartOf({ effect, kind, pattern, subject, expires }: Omit<Rule, 'id'>): SharedRule {
  return { effect, kind, pattern, subject, expires };
}

/** Returns whether something is still owed. A change never expires: a revocation must arrive however late. */
async function sendOwed(core: Peering, device: string): Promise<boolean> {
  const { devices, peers } = core.store;
  while (core.running && devices.linked().includes(device)) {
    const changes = devices.unsent(device);
    if (changes.length === 0) break;
    const reply = await sendToPeer(
      core,
      peers.get(device)!,
      { intent: 'state.sync', body: { changes } },
      'node',
    );
    if (reply.outcome !== 'synced') return true;
    devices.markSent(device, changes.at(-1)!.number);
  }
  return false;
}

export function syncWith(core: Peering, device: string): void {
  if (core.store.devices.unsent(device).length > 0)
    core.retries.add(`sync ${device}`, () => sendOwed(core, device));
}

/** Call it in the transaction that makes the change. `source` is the device that it came from, if any. */
export function tellDevices(core: Peering, change: Change, source?: string): void {
  if ('rule' in change && isLocalRule(change.rule)) return;
  for (const device of core.store.devices.linked()) {
    if (device === source || ('peer' in change && change.peer === device)) continue;
    core.store.devices.owe(device, change);
    syncWith(core, device);
  }
}

/** A device that has just been linked gets every restriction that is in force. */
export function welcomeDevice(core: Peering, device: string): void {
  const { peers, rules, devices } = core.store;
  for (const { id: peer, state, level } of peers.all()) {
    if (level === 'blocked') devices.owe(device, { type: 'level', peer, level });
    if (state === 'revoked') devices.owe(device, { type: 'revoke', peer });
  }
  for (const rule of rules.withHits()) {
    if (rule.effect !== 'allow' && !isLocalRule(rule) && isInForce(rule, Date.now()))
      devices.owe(device, { type: 'add-rule', rule: sharedPartOf(rule) });
  }
  syncWith(core, device);
}
