import { parentPort } from 'node:worker_threads';
import { findingsIn } from './findings.ts';
import { readDocument } from './read-document.ts';

const TASKS = { read: readDocument, examine: findingsIn };
export type Tasks = typeof TASKS;

/** One task at a time and in order, so that a hang or a crash has one culprit. */
export function serve(): void {
  let queue = Promise.resolve();
  parentPort?.on('message', ({ name, input }: { name: keyof Tasks; input: never }) => {
    queue = queue.then(async () => parentPort?.postMessage(await TASKS[name](input)));
  });
}
