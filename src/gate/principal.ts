import { type Level, TRIGGER_SUBJECT } from '../protocol/terms.ts';

/** Who asks. `id` is how cards, rules and the audit name it. */
export interface Principal {
  kind: 'owner' | 'agent' | 'trigger' | 'peer' | 'stranger';
  id: string;
  /** Only on a peer that is made up: it stands for whoever is bonded next at this level. */
  supposedLevel?: Level;
}

export const OWNER: Principal = { kind: 'owner', id: 'owner' };
export const AGENT: Principal = { kind: 'agent', id: 'agent' };
export const STRANGER: Principal = { kind: 'stranger', id: 'stranger' };

export const agentOfRun = (run: string): Principal => ({ kind: 'agent', id: `${AGENT.id}:${run}` });
export const triggerNamed = (name: string): Principal => ({ kind: 'trigger', id: TRIGGER_SUBJECT + name });
export const supposedPeer = (supposedLevel: Level): Principal => ({ kind: 'peer', id: '', supposedLevel });

/** The principal that a stored id names. */
export function principalOf(id: string): Principal {
  if (id === OWNER.id) return OWNER;
  if (id === STRANGER.id) return STRANGER;
  if (id === AGENT.id || id.startsWith(`${AGENT.id}:`)) return { kind: 'agent', id };
  return { kind: id.startsWith(TRIGGER_SUBJECT) ? 'trigger' : 'peer', id };
}

/** A trigger has an agent's standing too. */
export const isAgent = ({ kind }: Principal): boolean => kind === 'agent' || kind === 'trigger';
export const isLocal = (who: Principal): boolean => who.kind === 'owner' || isAgent(who);
