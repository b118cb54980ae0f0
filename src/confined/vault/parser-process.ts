import { findingsIn } from './findings.ts';
import { readDocument } from './read-document.ts';

const TASKS = { read: readDocument, examine: findingsIn };
export type Tasks = typeof TASKS;

/** One task at a time, each after the last reply has left, so that a hang or a crash has one culprit. */
export function serve(): void {
  let queue = Promise.resolve();
  process.on('message', ({ name, input }: { name: keyof Tasks; input: never }) => {
    queue = queue.then(async () => {
      const output = await TASKS[name](input);
      await new Promise((resolve) => process.send?.({ output }, resolve));
    });
  });
}
