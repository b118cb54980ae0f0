import { removeHookFrom } from '../../harness/setup/remove-hook.ts';
import { STARTER_RULES } from '../../harness/starter-rules.ts';
import type { SETUP_METHODS } from '../../protocol/catalog/setup.ts';
import type { Handlers } from '../call.ts';
import { ruleHandlers } from './rules.ts';

export const setupHandlers: Handlers<typeof SETUP_METHODS> = {
  'setup.undo': (_core, { agent, file }) => ({ removed: removeHookFrom(file, agent) }),

  async 'setup.rules'(core, _input, caller) {
    const lasting = core.store.rules
      .current()
      .filter(({ effect, kind, expires }) => effect === 'allow' && kind === 'command' && expires === null);
    const missing = STARTER_RULES.filter(({ pattern }) => !lasting.some((rule) => rule.pattern === pattern));
    for (const rule of missing) await ruleHandlers['rules.add'](core, { effect: 'allow', ...rule }, caller);
    return { added: missing.length };
  },
};
