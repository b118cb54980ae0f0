import type { HostName } from '../../protocol/hook-hosts.ts';
import { codexConfigBeside, restoreTerminals } from './codex-config.ts';
import { HOSTS } from './hook-entry.ts';
import { SettingsFile } from './settings-file.ts';

/** Whether the file held one. */
export function removeHookFrom(file: string, agent: HostName): boolean {
  const settings = new SettingsFile(file, HOSTS[agent].event);
  if (settings.installed().length === 0) return false;
  settings.uninstall();
  settings.save();
  if (agent === 'codex') restoreTerminals(codexConfigBeside(file));
  return true;
}
