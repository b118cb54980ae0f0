import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

const ROUNDS = 5;
const ROUND_MS = 1000;
/** Counted in calls, since that is what the compiler counts: by time, a slower subject would start colder. */
const WARM_UP = { together: 8000, asMeasured: 2000 };

export const RATE = { figure: 'perSecond', unit: 'a second', digits: 0 };
export const LATENCY = { figure: 'medianMs', unit: 'ms', digits: 2 };

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { ...result, ms: performance.now() - start };
}

const probeOf = (node) => join(node.folder, 'probe');

export const startProbed = (node) =>
  node.up({
    nodeOptions: ['--import', join(import.meta.dirname, 'hold-probe.js')],
    env: { HOLD_PROBE: probeOf(node) },
  });

/** The longest turn of a probed Core's event loop since the last call, in ms of its thread's CPU time. */
export const longestHold = async (node) => Math.round(Number(await text(connect(probeOf(node)))));

/** Keeps `inFlight` calls going, for a time or a number of calls. One call that fails fails the run. */
export async function drive(call, inFlight, { durationMs = Infinity, calls = Infinity }) {
  const latencies = [];
  let started = 0;
  const start = performance.now();
  async function keepCalling() {
    while (performance.now() - start < durationMs && started++ < calls) {
      const sent = performance.now();
      await call();
      latencies.push(performance.now() - sent);
    }
  }
  await Promise.all(Array.from({ length: inFlight }, keepCalling));
  return { perSecond: (1000 * latencies.length) / (performance.now() - start), medianMs: median(latencies) };
}

export async function warmUp(call, inFlight) {
  await drive(call, 32, { calls: WARM_UP.together });
  await drive(call, inFlight, { calls: WARM_UP.asMeasured });
}

/** Each subject's rounds, by name. They take turns, so that a busy moment on the machine falls on all alike. */
export async function interleave(subjects, inFlight) {
  for (const call of Object.values(subjects)) await warmUp(call, inFlight);
  const names = Object.keys(subjects);
  const rounds = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const name of round % 2 === 0 ? names : names.toReversed())
      rounds[name].push(await drive(subjects[name], inFlight, { durationMs: ROUND_MS }));
  }
  return rounds;
}

/** A row for each subject: the median and range of its rounds and, for a baseline, the first subject's ratio to it. */
export function compare(rounds, { figure, unit, digits }) {
  const series = Object.entries(rounds).map(([name, each]) => [name, each.map((round) => round[figure])]);
  const [[firstName, firstValues]] = series;
  const shown = (value) => value.toFixed(digits);
  return Object.fromEntries(
    series.map(([name, values]) => {
      const range = `${shown(Math.min(...values))} to ${shown(Math.max(...values))}`;
      const ratio = name === firstName ? '' : `; ratio ${(median(firstValues) / median(values)).toFixed(2)}`;
      return [name, `${shown(median(values))} ${unit} (rounds: ${range})${ratio}`];
    }),
  );
}
