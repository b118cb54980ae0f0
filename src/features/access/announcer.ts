import type { Parts } from '../../gate/parts.ts';
import { isAgent, principalOf } from '../../gate/principal.ts';
import { type Fault, inOneLine } from '../../protocol/faults.ts';
import type { RunState } from '../../protocol/runs.ts';
import { MINUTE } from '../../protocol/time.ts';

/** A lock screen or a push service can read these, so none says anything of the card or the run. */
const WAITS = 'Something waits for you.';
const FINISHED = 'A run has finished.';
const OF_RUNS: Partial<Record<RunState, string>> = {
  idle: FINISHED,
  ended: FINISHED,
  failed: 'A run has failed.',
};

/** A run's end and the card for its changes come together, and share a notice. */
const GATHER_MS = 250;
const STREAK_ENDS_MS = 5 * MINUTE;

export interface Channel {
  /** How long after the last notice the next may come. `streak` counts those that came in a row before that one. */
  quietMs(isUrgent: boolean, streak: number): number;
  /** Resolves with whether the channel is on. It never rejects. */
  send(text: string, page: 'inbox' | 'runs' | 'home'): Promise<boolean>;
}

/** Tells of new cards, runs' ends and faults. What comes in the quiet after a notice shares the next. Returns how to stop. */
export function announce({ events, store }: Pick<Parts, 'events' | 'store'>, channel: Channel): () => void {
  const started = Date.now();
  const knownCards = new Set<string>();
  const knownEnds = new Map<string, string>();
  const untold = new Map<string, { text: string; isUrgent: boolean }>();
  let last = { time: -Infinity, streak: 0 };
  let timer: NodeJS.Timeout | undefined;
  let due = Infinity;

  async function tell(): Promise<void> {
    const texts = new Set(untold.values().map(({ text }) => text));
    const before = last;
    const page = texts.has(WAITS) ? 'inbox' : untold.keys().some((id) => knownEnds.has(id)) ? 'runs' : 'home';
    untold.clear();
    due = Infinity;
    last = {
      time: performance.now(),
      streak: performance.now() - last.time < STREAK_ENDS_MS ? last.streak + 1 : 0,
    };
    if (await channel.send([...texts].toSorted().join(' '), page)) return;
    last = before;
    schedule();
  }

  function schedule(): void {
    clearTimeout(timer);
    const isUrgent = untold.values().some((news) => news.isUrgent);
    const quietEnds = last.time + channel.quietMs(isUrgent, last.streak);
    due = untold.size > 0 ? Math.max(quietEnds, Math.min(due, performance.now() + GATHER_MS)) : Infinity;
    if (untold.size > 0) timer = setTimeout(() => void tell(), Math.max(0, due - performance.now()));
  }

  function onCard(id: string): void {
    const card = store.cards.get(id);
    if (card?.state !== 'pending') {
      knownCards.delete(id);
      untold.delete(id);
    } else if (!knownCards.has(id)) {
      knownCards.add(id);
      // An agent stands still until its card is answered, and a hook gives up. A peer's request keeps for days.
      untold.set(id, { text: WAITS, isUrgent: isAgent(principalOf(card.asker)) });
    }
    schedule();
  }

  /** The end of a run that another started is its parent's business. */
  function onRun(id: string): void {
    const run = store.runs.get(id);
    const text = run && !run.parent && run.details.changed >= started ? OF_RUNS[run.state] : undefined;
    if (text === knownEnds.get(id)) return;
    if (text) {
      knownEnds.set(id, text);
      untold.set(id, { text, isUrgent: true });
    } else {
      knownEnds.delete(id);
      untold.delete(id);
    }
    schedule();
  }

  function onFault(fault: Fault): void {
    untold.set(fault.kind, { text: inOneLine(fault), isUrgent: true });
    schedule();
  }

  // Cards raised while the node started, such as for an interrupted run, are news too.
  for (const { id, created } of store.cards.inState('pending'))
    if (created < performance.timeOrigin) knownCards.add(id);
    else onCard(id);
  events.on('card', onCard).on('run', onRun).on('fault', onFault);
  return () => {
    events.off('card', onCard).off('run', onRun).off('fault', onFault);
    untold.clear();
    clearTimeout(timer);
  };
}
