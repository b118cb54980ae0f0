// npm runs this before it packs a git URL, perhaps as root or under Node 20, so it fetches no toolchain.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { buildIfStale, ensureDependencies } from './build/build.js';
import { ROOT } from '../bin/common.js';

// Only a global install leaves the clone without its packages.
if (!existsSync(join(ROOT, 'node_modules', 'esbuild'))) await ensureDependencies();
await buildIfStale();
