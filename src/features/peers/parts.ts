import type { Parts } from '../../gate/parts.ts';
import type { Challenges } from '../../identity/work.ts';
import type { DiplomatLink } from './diplomat-link.ts';

export type Peering = Parts & {
  challenges: Challenges;
  running: { link: DiplomatLink; reconfigure(): Promise<void> } | undefined;
};
