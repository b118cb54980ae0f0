// Probes a sandbox on behalf of a program that cannot, then becomes that program if one is named.
import { rmSync } from 'node:fs';
import { MODEL_SOCKETS } from '../protocol/model.ts';
import { assertConfined } from './probe.ts';

const [role = '', program, ...programArguments] = process.argv.slice(2);
await assertConfined(role);
// llama-server does not replace the socket that its last run left.
if (program && role === 'model') rmSync(MODEL_SOCKETS.model, { force: true, recursive: true });
if (program) process.execve?.(program, programArguments, {});
