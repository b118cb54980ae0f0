import { NuncioError } from '../../../protocol/errors.ts';
import type { Define } from '../define.ts';
import { EXIT } from '../invocation.ts';
import { say } from '../terminal.ts';

export function addMachines(define: Define): void {
  define<{ name?: string }>(
    {
      words: 'machines',
      description: 'Print the state machines as Mermaid. It needs no node.',
      example: 'machines request',
    },
    async (invocation, { name }) => {
      // Loaded here, so that no other command pays for XState.
      const { graphs } = await import('../../../machines/graphs.ts');
      const { mermaidOf } = await import('../../../machines/mermaid.ts');
      const all = graphs();
      const machines = all
        .filter((graph) => name === undefined || graph.name === name)
        .map((graph) => ({ ...graph, mermaid: mermaidOf(graph) }));
      if (machines.length === 0) {
        const names = all.map((graph) => graph.name).join(', ');
        throw new NuncioError('not-found', `There is no machine "${name}".`, `The machines are ${names}.`);
      }
      invocation.report({ machines }, () => {
        const text = machines.map((each) => `%% ${each.name}\n${each.mermaid}`).join('\n\n');
        for (const line of text.split('\n')) say(line);
      });
      return EXIT.done;
    },
  ).argument('[name]', 'Only this machine.');
}
