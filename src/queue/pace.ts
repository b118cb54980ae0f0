import { MODEL_LIMITS } from '../protocol/model.ts';
import { MINUTE, SECOND } from '../protocol/time.ts';
import { TOOL_LIMITS } from '../protocol/tools.ts';

/** How calls of one kind travel. Each kind has a lane of its own, so a slow one never holds up a quick one. */
export interface Pace {
  callsPerJob: number;
  jobsInFlight: number;
  /** Calls that may wait for a place in a job; one more is `busy`. */
  backlog: number;
  deadlineMs: number;
}

/** Small batches keep the Core and both workers busy at once; with large ones each waits for the others. */
const QUICK: Pace = { callsPerJob: 12, jobsInFlight: 4, backlog: 1024, deadlineMs: 10_000 };
const SLOW: Pace = { callsPerJob: 1, jobsInFlight: 2, backlog: 256, deadlineMs: 10 * MINUTE };
/** A reply is a mebibyte, so few are under way at once. */
const BULKY: Pace = { callsPerJob: 1, jobsInFlight: 4, backlog: 256, deadlineMs: 45_000 };

/** Many small jobs, so that they spread. The deadline leaves time for a second worker to take one over. */
export const EXTERNAL: Pace = { callsPerJob: 4, jobsInFlight: 32, backlog: 1024, deadlineMs: 5000 };

/** Askers wait for their turns in the Core. The first call loads a model. */
const BY_MEANING: Pace = { callsPerJob: 1, jobsInFlight: 1, backlog: 1, deadlineMs: 30 * SECOND };

/** The Brain keeps the model's own, shorter deadline. */
const MODEL: Pace = {
  callsPerJob: 1,
  jobsInFlight: 1,
  backlog: 1,
  deadlineMs: (MODEL_LIMITS.longestTimeoutSeconds + 3) * SECOND,
};

/** The Tools process keeps a tool's own, shorter deadline. */
const TOOL: Pace = {
  callsPerJob: 1,
  jobsInFlight: 1,
  backlog: 1,
  deadlineMs: TOOL_LIMITS.timeMs + 2 * SECOND,
};

const PACES: Record<string, Pace> = {
  search: QUICK,
  pick: QUICK,
  nearest: BY_MEANING,
  rerank: BY_MEANING,
  write: MODEL,
  chunk: BULKY,
  validate: TOOL,
  run: TOOL,
};

/** A job takes no further call once it holds this much JSON. */
export const FULL_JOB_BYTES = 1024 * 1024;

export function paceOf(kind: string): Pace {
  return PACES[kind] ?? SLOW;
}
