// The first program in an agent's sandbox: it probes the sandbox, opens the way to the proxy, and runs the agent.
import { spawn } from 'node:child_process';
import { readFileSync, writeSync } from 'node:fs';
import { constants } from 'node:os';
import { DESCRIPTORS, type Orders } from '../../protocol/agent-sandbox.ts';
import { canConnect, canWrite, fileIdentity, REPORTS } from '../../sandbox/probe.ts';
import { openNetwork } from './network.ts';

async function findBreach({ forbiddenPort, hidden, readOnly }: Orders): Promise<string | undefined> {
  const status = readFileSync('/proc/self/status', 'utf8');
  if (process.ppid !== 1) return 'it can see other processes';
  if (!/^CapPrm:\s+0+$/m.test(status)) return 'it has capabilities';
  if (!/^NoNewPrivs:\s+1$/m.test(status)) return 'it can gain privileges';
  if (await canConnect(forbiddenPort)) return 'it can reach the network';
  const seen = hidden.find(({ path, identity }) => identity && fileIdentity(path) === identity);
  if (seen) return `it can reach ${seen.path}`;
  const writable = readOnly.find(canWrite);
  return writable && `it can write to ${writable}`;
}

const orders = JSON.parse(readFileSync(DESCRIPTORS.orders, 'utf8')) as Orders;
const breach = await findBreach(orders);
const proxyVariables = await openNetwork(orders.loopback);
// This throws if the Core was killed while the sandbox was being built.
writeSync(DESCRIPTORS.report, `${breach ?? REPORTS.confined}\n`);
if (breach) process.exit(1);

const [program = '', ...words] = orders.command;
spawn(program, words, { cwd: orders.workspace, env: { ...proxyVariables, ...orders.env }, stdio: 'inherit' })
  .on('exit', (status, signal) => process.exit(status ?? 128 + constants.signals[signal ?? 'SIGKILL']))
  .on('error', (error: NodeJS.ErrnoException) => {
    writeSync(2, `${program} cannot be run in the sandbox (${error.code}). Does it need a --mount?\n`);
    process.exit(127);
  });
