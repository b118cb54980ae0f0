import type { Define } from '../define.ts';
import { EXIT } from '../invocation.ts';
import { loadCore } from '../offline.ts';
import { say, styled } from '../terminal.ts';

export function addDoctor(define: Define): void {
  define(
    {
      words: 'doctor',
      description: 'Check each requirement, and probe each sandbox from the inside.',
      example: 'doctor',
    },
    async (invocation) => {
      const checks = await (await loadCore()).examine(invocation.home);
      const ok = checks.every((check) => check.ok);
      invocation.report({ ok, checks }, () => {
        for (const check of checks) {
          say(
            check.ok ? styled('green', 'ok    ') : styled('red', 'FAILED'),
            ` ${check.name}: ${check.detail}`,
          );
          for (const line of check.fix?.split('\n') ?? []) say(`       ${line}`);
        }
      });
      return ok ? EXIT.done : EXIT.failed;
    },
  );
}
