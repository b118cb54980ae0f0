import { Credentials } from './invocation.ts';
import { run } from './program.ts';

const LINGER_MS = 20;

// A reader such as `head` may go away first.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

const status = await run(process.argv.slice(2), new Credentials());
process.exitCode = status;
// `process.exit` can wait for ever on a V8 thread that waits for a collection, so it only ends what would linger.
process.stdout.write('', () => setTimeout(() => process.exit(status), LINGER_MS).unref());
