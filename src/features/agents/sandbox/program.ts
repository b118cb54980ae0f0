import { existsSync, realpathSync, statSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import type { Parts } from '../../../gate/parts.ts';
import type { AgentDefinition } from '../../../protocol/agent-sandbox.ts';
import { NuncioError, invalidInput } from '../../../protocol/errors.ts';
import { withLibraries } from '../../../sandbox/programs.ts';
import { containsPath } from '../../../system/real-path.ts';

type Needs = Pick<Parts, 'home' | 'store' | 'documents'>;

const KERNEL_FOLDERS = ['/proc', '/sys', '/dev', '/run'];

export interface AgentProgram {
  command: string[];
  /** What it must read to run, besides the system's folders. */
  readable: string[];
  /** Programs on its PATH, by name. */
  tools: Record<string, string>;
}

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

/** The real paths of the node's home and vault. */
export function nodeFolders({ home, documents }: Needs): string[] {
  return [home.root, documents.root].filter(existsSync).map((folder) => realpathSync(folder));
}

export function checkedMount(core: Needs, path: string): string {
  if (!isAbsolute(path) || !existsSync(path))
    throw invalidInput(`${path} is not the absolute path of something that exists.`);
  const real = realpathSync(path);
  const overlapped = [...nodeFolders(core), ...KERNEL_FOLDERS].find(
    (folder) => containsPath(folder, real) || containsPath(real, folder),
  );
  if (!overlapped) return real;
  throw invalidInput(`${path} overlaps ${overlapped}, which no agent may see.`, 'Name a narrower folder.');
}

/** A program from npm needs the packages around it. Any other is one file. */
function installationOf(file: string): string {
  return /^.*?\/node_modules(?=\/)/.exec(file)?.[0] ?? file;
}

function locate({ name, command: [program = ''] }: AgentDefinition): string {
  if (program === 'node') return process.execPath;
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  const found = (isAbsolute(program) ? [program] : folders.map((folder) => join(folder, program))).find(
    isFile,
  );
  if (found) return realpathSync(found);
  const hint = `Install it, or say where it is: nuncio agents add ${name} --command PATH`;
  throw new NuncioError('not-found', `${program} is not installed on the node's PATH.`, hint);
}

export async function programOf(core: Needs, agent: AgentDefinition): Promise<AgentProgram> {
  const program = locate(agent);
  // After an interpreter, the agent's own program is the first argument.
  const rest = agent.command.slice(1);
  const script = rest
    .slice(0, 1)
    .filter((word) => isAbsolute(word) && isFile(word))
    .map((word) => realpathSync(word));
  const besideNode = ['node', 'npm', 'npx'].map(
    (name) => [name, join(dirname(process.execPath), name)] as const,
  );
  const tools = Object.fromEntries(
    besideNode.filter(([, path]) => isFile(path)).map(([name, path]) => [name, realpathSync(path)]),
  );
  const own = [program, ...script, process.execPath, ...Object.values(tools)].map(installationOf);
  const { libraries } = await withLibraries(process.execPath);
  return {
    command: [program, ...script, ...rest.slice(script.length)],
    readable: [
      ...new Set([...libraries, ...[...own, ...agent.mounts].map((path) => checkedMount(core, path))]),
    ],
    tools,
  };
}
