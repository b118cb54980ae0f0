import type { Parts } from '../../gate/parts.ts';
import { type AgentDefinition, INSIDE } from '../../protocol/agent-sandbox.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { covers, destinationOfUrl } from './sandbox/hosts.ts';

type Needs = Pick<Parts, 'store'>;

const QUIET_SETTINGS = {
  general: { enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
};

const PRESETS: Record<string, Omit<AgentDefinition, 'name' | 'mounts'>> = {
  claude: {
    command: ['claude-agent-acp'],
    hosts: ['api.anthropic.com:443'],
    credentialVariable: 'ANTHROPIC_API_KEY',
    env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
    files: {
      '/etc/claude-code/managed-settings.json': JSON.stringify({
        allowManagedPermissionRulesOnly: true,
        allowManagedHooksOnly: true,
        permissions: {
          defaultMode: 'default',
          disableBypassPermissionsMode: 'disable',
          ask: ['Bash', 'Monitor', 'PowerShell', 'Edit', 'Write', 'NotebookEdit', 'WebFetch', 'WebSearch'],
        },
        sandbox: { autoAllowBashIfSandboxed: false },
      }),
    },
  },
  codex: {
    command: ['codex-acp'],
    hosts: ['api.openai.com:443'],
    credentialVariable: 'OPENAI_API_KEY',
    // Its own sandbox cannot start inside this one, so in any other mode no command would run.
    env: { INITIAL_AGENT_MODE: 'agent-full-access', DEFAULT_AUTH_REQUEST: '{"methodId":"api-key"}' },
    files: {
      '/etc/codex/managed_config.toml': [
        'check_for_update_on_startup = false',
        'web_search = "disabled"',
        'analytics.enabled = false',
        'feedback.enabled = false',
        // To list plug-ins and models, it would call two more hosts at each start.
        'features.plugins = false',
        'features.api_key_model_discovery = false',
      ].join('\n'),
      '/etc/codex/requirements.toml': [
        'allow_managed_hooks_only = true',
        'features.hooks = true',
        // What it types into a terminal reaches no hook.
        'features.unified_exec_tty = false',
        // None of its adapter's modes asks about every command, so the hook does.
        '[[hooks.PreToolUse]]',
        '[[hooks.PreToolUse.hooks]]',
        'type = "command"',
        `command = "${INSIDE.tools}/nuncio hook codex --wait 240 || exit 2"`,
        'timeout = 300',
      ].join('\n'),
    },
  },
  gemini: {
    command: ['gemini', '--acp', '--approval-mode', 'default', '--admin-policy', '/etc/nuncio/gemini.toml'],
    hosts: ['generativelanguage.googleapis.com:443'],
    credentialVariable: 'GEMINI_API_KEY',
    env: {},
    files: {
      '/etc/nuncio/gemini.toml': [
        '[[rule]]',
        'toolName = ["run_shell_command", "write_file", "replace", "web_fetch", "google_web_search"]',
        // Without a pattern, it runs the commands that it takes for safe unasked.
        'argsPattern = "."',
        'decision = "ask_user"',
        'priority = 999',
      ].join('\n'),
      '/etc/gemini-cli/settings.json': JSON.stringify({
        ...QUIET_SETTINGS,
        hooksConfig: { enabled: false },
        security: { disableYoloMode: true, auth: { selectedType: 'gemini-api-key' } },
      }),
    },
  },
  opencode: {
    command: ['opencode', 'acp'],
    hosts: ['opencode.ai:443', 'models.opencode.ai:443', 'models.dev:443'],
    credentialVariable: 'OPENCODE_API_KEY',
    env: {
      OPENCODE_DISABLE_PROJECT_CONFIG: 'true',
      OPENCODE_DISABLE_AUTOUPDATE: 'true',
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        share: 'disabled',
        permission: {
          bash: 'ask',
          edit: 'ask',
          webfetch: 'ask',
          websearch: 'ask',
          external_directory: 'ask',
        },
      }),
    },
    files: {},
  },
  qwen: {
    command: ['qwen', '--acp'],
    hosts: ['dashscope-intl.aliyuncs.com:443'],
    credentialVariable: 'OPENAI_API_KEY',
    env: {
      OPENAI_BASE_URL: 'https://dashscope-intl.aliyuncs.com/compatible-mode/v1',
      OPENAI_MODEL: 'qwen3-coder-plus',
    },
    files: {
      '/etc/qwen-code/settings.json': JSON.stringify({
        ...QUIET_SETTINGS,
        disableAllHooks: true,
        tools: { approvalMode: 'default' },
        // Without a rule, it runs the commands that it takes for read-only unasked.
        permissions: { ask: ['run_shell_command', 'monitor', 'edit', 'write_file', 'web_fetch'] },
        memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
        security: { auth: { selectedType: 'openai' } },
      }),
    },
  },
};

export function isPreset(name: string): boolean {
  return Object.hasOwn(PRESETS, name);
}

export function credentialName(agent: string): string {
  return `agent-${agent}`;
}

const BASE_URL = /(BASE_?URL|API_(BASE|URL|HOST)|ENDPOINT)$/i;

/** The one that the owner named, or its base URL's, or its preset's provider, or its only host. Never a guess among several. */
export function credentialHostOf(agent: AgentDefinition): string | undefined {
  const { hosts, env, credentialHost, credentialVariable } = agent;
  const preset = isPreset(agent.name) ? PRESETS[agent.name] : undefined;
  const ofBaseUrls = Object.entries(env)
    .flatMap(([name, value]) => (BASE_URL.test(name) && destinationOfUrl(value)) || [])
    .filter((destination) => hosts.some((pattern) => covers(pattern, destination)))
    .map(({ name }) => name);
  const ofPreset = hosts.filter(
    (host) => host === preset?.hosts[0] && credentialVariable === preset.credentialVariable,
  );
  const added = hosts.filter((host) => !preset?.hosts.includes(host));
  const likeliest = new Set([ofBaseUrls, ofPreset, added].find(({ length }) => length > 0));
  const [only] = likeliest;
  return credentialHost ?? (likeliest.size === 1 && !only!.startsWith('*') ? only : undefined);
}

export function agentNames({ store }: Needs): string[] {
  return Object.keys({ ...PRESETS, ...store.facts.get('agents') }).toSorted();
}

/** A preset with the owner's changes, or an agent of the owner's own. */
export function agentNamed(core: Needs, name: string): AgentDefinition {
  const names = agentNames(core);
  if (!names.includes(name)) {
    const hint = `Choose one of ${names.join(', ')}, or add it with "nuncio agents add".`;
    throw new NuncioError('not-found', `There is no agent "${name}".`, hint);
  }
  const preset = PRESETS[name];
  const changes = core.store.facts.get('agents')?.[name];
  const env = { ...preset?.env, ...changes?.env };
  return { command: [], hosts: [], mounts: [], files: {}, ...preset, ...changes, env, name };
}
