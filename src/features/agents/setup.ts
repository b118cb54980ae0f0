import type { Handlers } from '../../gate/call.ts';
import type { SETUP_METHODS } from '../../protocol/catalog/agents.ts';
import { STARTER_RULES } from '../../protocol/starter-rules.ts';
import { removeHookFrom } from '../../system/agent-settings/settings-file.ts';
import { sharedPartOf, tellDevices } from '../peers/devices.ts';
import type { Peering } from '../peers/parts.ts';
import { draftRule } from '../review/rules.ts';

export const setupHandlers: Handlers<Peering, typeof SETUP_METHODS> = {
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
