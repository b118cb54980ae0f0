import { AGENTS } from './agents.ts';
import { CARDS } from './cards.ts';
import { CONSOLE } from './console.ts';
import { DEVICES } from './devices.ts';
import { KNOCKS } from './knocks.ts';
import { SPINE } from './spine.ts';
import { TOOLS } from './tools.ts';
import { TRANSCRIPTS } from './transcripts.ts';
import { TRIGGERS } from './triggers.ts';

export const FORMAT_1 = [SPINE, CARDS, DEVICES, KNOCKS, AGENTS, TOOLS, TRANSCRIPTS, TRIGGERS, CONSOLE].join(
  ';',
);
