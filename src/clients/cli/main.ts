import { Credentials } from './invocation.ts';
import { run } from './program.ts';

// A reader such as `head` may go away first.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

const status = await run(process.argv.slice(2), new Credentials());
process.stdout.write('', () => process.exit(status));
