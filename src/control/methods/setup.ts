import { HOSTS } from '../../harness/setup/hook-entry.ts';
import { SettingsFile } from '../../harness/setup/settings-file.ts';
import { STARTER_RULES } from '../../harness/starter-rules.ts';
import type { SETUP_METHODS } from '../../protocol/catalog/setup.ts';
import type { Handlers } from '../call.ts';
import { ruleHandlers } from './rules.ts';

export const setupHandlers: Handlers<typeof SETUP_METHODS> = {
  'setup.undo'(_core, { agent, file }) {
    const settings = new SettingsFile(file, HOSTS[agent].event);
    if (settings.installed().length === 0) return { removed: false };
    settings.uninstall();
    settings.save();
    return { removed: true };
  },

  async 'setup.rules'(core, _input, caller) {
    const lasting = core.store.rules
      .current()
      .filter(({ effect, kind, expires }) => effect === 'allow' && kind === 'command' && expires === null);
    const missing = STARTER_RULES.filter(({ pattern }) => !lasting.some((rule) => rule.pattern === pattern));
    for (const rule of missing) await ruleHandlers['rules.add'](core, { effect: 'allow', ...rule }, caller);
    return { added: missing.length };
  },
};
