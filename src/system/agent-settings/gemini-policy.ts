// Gemini CLI takes no "allow" from a hook: only its own policy can spare a call the prompt. A rule for whole tools would
// also hold where the hook does not run, so this one matches a random mark, which the hook puts on what Nuncio allowed.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unlessFailing } from '../unless-failing.ts';

const SHELL = 'run_shell_command';
/** Those of its own tools that ask. An MCP tool's input goes to its server, so it gets no mark. */
const TOOLS = [SHELL, 'write_file', 'replace', 'web_fetch', 'activate_skill'];

/** Gemini CLI reads no policy from a project. */
export function geminiPolicyFile(): string {
  const home = process.env['GEMINI_CLI_HOME'] || process.getBuiltinModule('node:os').homedir();
  return join(home, '.gemini/policies/nuncio.toml');
}

const presentMark = (): string | undefined =>
  unlessFailing(() => /nuncio-allowed-[\da-f-]{36}/.exec(readFileSync(geminiPolicyFile(), 'utf8'))?.[0]);

/** The lowest priority leaves the owner's own rules in force, and the modes leave out planning. */
export function writeGeminiPolicy(): void {
  const policy = `# Added by nuncio setup. It covers only the calls that Nuncio's hook has allowed and marked.
[[rule]]
toolName = ${JSON.stringify(TOOLS)}
argsPattern = "${presentMark() ?? `nuncio-allowed-${crypto.randomUUID()}`}"
decision = "allow"
priority = 0
modes = ["default", "autoEdit"]
allowRedirection = true
allowCommandSubstitution = true
`;
  mkdirSync(dirname(geminiPolicyFile()), { recursive: true });
  writeFileSync(geminiPolicyFile(), policy, { mode: 0o600, flush: true });
}

/** The input with the mark, or nothing where none is of use. */
export function markedAsAllowed(tool: string, input: Record<string, unknown>): object | undefined {
  const mark = TOOLS.includes(tool) && presentMark();
  if (!mark) return undefined;
  // Each part of a command is checked again with nothing but its folder, so there the mark is a detour in that path.
  return tool === SHELL
    ? { ...input, dir_path: `${(input['dir_path'] as string | undefined) || '.'}/${mark}/..` }
    : { ...input, nuncio: mark };
}
