// What "nuncio setup" installs: node hook.js AGENT HOME WAIT_SECONDS, or AGENT URL WAIT_SECONDS TOKEN_FILE.
// It runs before every tool call, so it loads little.
import { homePaths } from '../../protocol/home.ts';
import { runHook } from './hook.ts';

const [host, place = '', waitSeconds, tokenFile] = process.argv.slice(2);
await runHook(
  host,
  tokenFile ? { url: place, tokenFile } : homePaths(place).controlSocket,
  Number(waitSeconds),
);
