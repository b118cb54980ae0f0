import { DEFAULT_WAIT_SECONDS, runHook } from '../../hook/hook.ts';
import type { Define } from '../define.ts';

export function addHook(define: Define): void {
  const about = {
    words: 'hook',
    description: "Decide the tool call in a coding agent's event on standard input. Exit status 2 blocks it.",
    example: 'hook claude < event.json',
  };
  define<{ agent: string; wait: number }>(about, ({ home, remote }, { agent, wait }) =>
    runHook(agent, remote ?? home.controlSocket, wait),
  )
    .argument('<agent>', 'One of: claude, codex, gemini.')
    .option('--wait <seconds>', 'How long to wait for the owner.', Number, DEFAULT_WAIT_SECONDS);
}
