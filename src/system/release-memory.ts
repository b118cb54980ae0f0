import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** After a burst of work, V8 keeps its grown heap for as long as the process stays idle. This pauses it briefly. */
export function releaseMemory(): void {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc') as (options: object) => void;
  collect({ type: 'major', execution: 'sync', flavor: 'last-resort' });
}
