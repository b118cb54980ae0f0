const ROUNDS = 5;
const ROUND_MS = 1000;
const WARM_UP_MS = 2500;

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Keeps `inFlight` calls going for a while. One call that fails fails the run. */
async function drive(call, inFlight, durationMs) {
  const latencies = [];
  const start = performance.now();
  async function keepCalling() {
    while (performance.now() - start < durationMs) {
      const sent = performance.now();
      await call();
      latencies.push(performance.now() - sent);
    }
  }
  await Promise.all(Array.from({ length: inFlight }, keepCalling));
  return { perSecond: (1000 * latencies.length) / (performance.now() - start), medianMs: median(latencies) };
}

/** Each subject's rounds, by name. They take turns, so that a busy moment on the machine falls on all alike. */
export async function interleave(subjects, inFlight) {
  // Many at once gets more calls through the compiler than one at a time would.
  for (const call of Object.values(subjects)) await drive(call, 32, WARM_UP_MS);
  const names = Object.keys(subjects);
  const rounds = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const name of round % 2 === 0 ? names : names.toReversed())
      rounds[name].push(await drive(subjects[name], inFlight, ROUND_MS));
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
