// What "nuncio setup" installs: node hook.js AGENT HOME WAIT_SECONDS. It runs before every tool call, so it loads little.
import { homePaths } from '../protocol/home.ts';
import { runHook } from './hook.ts';

const [host, home = '', waitSeconds] = process.argv.slice(2);
await runHook(host, homePaths(home).controlSocket, Number(waitSeconds));
