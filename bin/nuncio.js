#!/usr/bin/env node
// Runs on Node 20, so that it can find or fetch the Node that the rest needs.
import { launch } from './launch.js';

await launch(import.meta.url, async () => {
  await import('../dist/cli.js');
});
