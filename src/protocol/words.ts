import type { SettingKey } from './settings.ts';
import type { Operation } from './terms.ts';

const OPERATIONS: Record<Operation, string> = {
  'bond.request': 'knocking',
  'metadata.read': 'listing notes',
  'summary.read': 'asking a question',
  'snippet.read': 'quoting a passage',
  'file.read': 'getting a whole file',
  'owner.ask': 'passing a question to the owner',
  'task.submit': 'calling a tool',
  'state.sync': 'syncing a device',
};

const SETTING_TITLES: Record<SettingKey, string> = {
  name: 'Name',
  vault: "The vault's folder",
  'network.listen': 'Addresses to listen on',
  'network.announce': 'Addresses from outside',
  'network.mdns': 'Find peers nearby',
  'network.upnp': 'Forward a port',
  'webhooks.listen': "The webhooks' listener",
  'webhooks.publicUrl': "The webhooks' public address",
  'guests.listen': "The guests' listener",
  'guests.publicUrl': "The guests' public address",
  'console.listen': "The console's listener",
  'console.publicUrl': "The console's public address",
  'limits.requestsPerMinute': 'Requests a minute',
  'limits.disclosurePercent': 'Share of a document, in percent',
  'limits.disclosureCharacters': 'Least allowance, in characters',
  'limits.auditRecords': 'Audit records kept at hand',
  'redact.contacts': 'Remove contact details',
  'workers.rest': 'Let idle workers rest',
  'notify.desktop': 'Desktop notifications',
  'approve.from_cli': 'Agents approve their own tool calls',
  'agents.ceiling': 'What agents may read',
  'runs.memoryMegabytes': 'Memory for a run, in MB',
  'runs.processes': 'Processes for a run',
  'runs.cpuPercent': 'Cores for runs, in percent',
  'runs.diskMegabytes': 'Disk for a run, in MB',
  'search.by': 'Search by',
  'model.file': "The writing model's file",
  'model.url': 'Your own model server',
  'model.name': "The model's name",
  'model.timeoutSeconds': 'Seconds to wait for the model',
  'model.secondsPerHour': 'Model seconds an hour',
};

const VERDICTS = { allow: 'allowed', deny: 'refused', 'approval-required': 'needs your word' };

/** The kinds that are no operation. Alone, their names are too common to be told from other words. */
const RULE_KINDS = {
  'rule:read': 'reading in any way',
  'rule:budget': 'going past the disclosure budget',
  'rule:command': 'running a command',
  'rule:group': 'a group of everyday work',
  'rule:path': 'reading and changing files',
  'rule:read-path': 'reading files',
  'rule:tool': 'using a tool',
  'rule:fetch': 'fetching web pages',
  'rule:connect': 'connecting from inside a run',
  'rule:question': 'asking a peer',
};

const WORDS = new Map(Object.entries({ ...OPERATIONS, ...VERDICTS, ...RULE_KINDS }));

export const settingInWords = (key: string): string =>
  Object.hasOwn(SETTING_TITLES, key) ? SETTING_TITLES[key as SettingKey] : key;

/** A name from the protocol, as a screen says it. */
export const inWords = (name: string): string => WORDS.get(name) ?? name;
