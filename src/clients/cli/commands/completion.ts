import { Argument, type Command } from 'commander';
import { completionScript, SHELLS, type Shell } from '../completion-scripts.ts';
import type { Define } from '../define.ts';
import { EXIT } from '../invocation.ts';

export function addCompletion(define: Define, program: Command): void {
  const about = {
    words: 'completion',
    description: 'Print the script that completes commands and options in a shell. It needs no node.',
    example: 'completion bash > ~/.local/share/bash-completion/completions/nuncio',
  };
  define<{ shell: Shell }>(about, async (invocation, { shell }) => {
    const script = completionScript(shell, program);
    invocation.report({ script }, () => process.stdout.write(script));
    return EXIT.done;
  }).addArgument(new Argument('<shell>', 'The shell to complete in.').choices(SHELLS));
}
