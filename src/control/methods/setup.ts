import { sharedPartOf, tellDevices } from '../../devices/sending.ts';
import { removeHookFrom } from '../../harness/setup/remove-hook.ts';
import { STARTER_RULES } from '../../harness/starter-rules.ts';
import type { SETUP_METHODS } from '../../protocol/catalog/setup.ts';
import type { Handlers } from '../call.ts';
import { draftRule } from './rules.ts';

export const setupHandlers: Handlers<typeof SETUP_METHODS> = {
  'setup.undo': async (_core, { agent, file }) => ({ removed: removeHookFrom(file, agent) }),

  'setup.rules'(core, _input, caller) {
    const lasting = core.store.rules
      .current()
      .filter(
        ({ effect, kind, expires, reach }) =>
          effect === 'allow' && kind === 'command' && expires === null && !reach,
      );
    const missing = STARTER_RULES.filter(({ pattern }) => !lasting.some((rule) => rule.pattern === pattern));
    for (const starter of missing) {
      const rule = draftRule(core, { effect: 'allow', ...starter });
      tellDevices(core, { type: 'add-rule', rule: sharedPartOf(rule) }, caller.onBehalfOf);
      core.store.rules.add(rule, caller.id);
    }
    return { added: missing.length };
  },
};
