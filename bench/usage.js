import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

const TICKS_PER_SECOND = 100;

const read = (pid, file) => readFileSync(`/proc/${pid}/${file}`, 'utf8');
const megabytes = (text, field) =>
  (Number(new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(text)[1]) * 1024) / 1e6;

export const sum = (items, figure) => items.reduce((total, item) => total + item[figure], 0);

function withDescendants(pid) {
  const children = read(pid, `task/${pid}/children`).split(' ').filter(Boolean);
  return [pid, ...children.map(Number).flatMap(withDescendants)];
}

function isSocket(path) {
  try {
    return readlinkSync(path).startsWith('socket:');
  } catch {
    // Closed since the folder was listed.
    return false;
  }
}

/** What Linux has counted for one process, with the CPU time of its children that have ended. Memory is in MB. */
export function usageOf(pid) {
  const ticks = read(pid, 'stat').split(') ').at(-1).split(' ').slice(11, 15).map(Number);
  const memory = read(pid, 'smaps_rollup');
  return {
    cpuSeconds: ticks.reduce((total, each) => total + each) / TICKS_PER_SECOND,
    childrenSeconds: (ticks[2] + ticks[3]) / TICKS_PER_SECOND,
    proportional: megabytes(memory, 'Pss'),
    anonymous: megabytes(memory, 'Anonymous'),
    peak: megabytes(read(pid, 'status'), 'VmHWM'),
    sockets: readdirSync(`/proc/${pid}/fd`).filter((name) => isSocket(`/proc/${pid}/fd/${name}`)).length,
  };
}

/** The usage of every process of a node. Those that only hold a sandbox open have the role `sandbox`. */
export async function usageOfNode(node) {
  const { processes } = await node.call('status');
  const core = processes.find(({ role }) => role === 'core').pid;
  const roles = new Map(
    processes
      .filter(({ pid }) => pid !== null)
      .flatMap(({ role, pid }) => (pid === core ? [pid] : withDescendants(pid)).map((each) => [each, role])),
  );
  return withDescendants(core).map((pid) => ({ role: roles.get(pid) ?? 'sandbox', ...usageOf(pid) }));
}

/** Such as "core 80, vault 41". */
export function byRole(usage, figure, digits = 0) {
  const groups = Map.groupBy(usage, ({ role }) => role);
  return Array.from(groups, ([role, each]) => `${role} ${sum(each, figure).toFixed(digits)}`).join(', ');
}
