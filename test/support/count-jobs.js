// Loaded into a node's Core with --import: it adds one byte to a file for each call queued for a worker.
import { subscribe } from 'node:diagnostics_channel';
import { openSync, writeSync } from 'node:fs';

const tally = openSync(process.env.JOB_TALLY, 'a');
subscribe('nuncio:queued', () => writeSync(tally, '.'));
