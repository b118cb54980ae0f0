import { once } from 'node:events';
import { connect } from 'node:net';
import { INSIDE } from '../../protocol/home.ts';
import { assertConfined } from '../../sandbox/probe.ts';
import { releaseMemoryWhenIdle } from '../../system/release-memory.ts';
import { runDiplomat } from './diplomat.ts';
import { DIPLOMAT_LIMITS } from './limits.ts';

await assertConfined('diplomat');
const link = connect(INSIDE.linkSocket);
await once(link, 'connect');
releaseMemoryWhenIdle();
await runDiplomat(link, DIPLOMAT_LIMITS);
process.exit(0);
