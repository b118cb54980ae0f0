// Probes a sandbox on behalf of a program that cannot, then becomes that program if one is named.
import { assertConfined } from './probe.ts';

const [role = '', program, ...programArguments] = process.argv.slice(2);
await assertConfined(role);
if (program) process.execve?.(program, programArguments, {});
