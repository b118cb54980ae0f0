// Loaded into a node with --import. Its clock is off by the milliseconds that the file in CLOCK_SHIFT holds.
import { readFileSync } from 'node:fs';

const trueNow = Date.now;
Date.now = () => trueNow() + Number(readFileSync(process.env.CLOCK_SHIFT, 'utf8'));
