import { createReadStream, existsSync, realpathSync, statSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Parts } from '../../../gate/parts.ts';
import { type AgentDefinition, INSIDE } from '../../../protocol/agent-sandbox.ts';
import { NuncioError, invalidInput } from '../../../protocol/errors.ts';
import { withLibraries } from '../../../sandbox/programs.ts';
import { containsPath } from '../../../system/real-path.ts';
import { unlessFailing } from '../../../system/unless-failing.ts';
import type { Toolchain } from './toolchain.ts';

type Needs = Pick<Parts, 'home' | 'store' | 'documents'>;

const KERNEL_FOLDERS = ['/proc', '/sys', '/dev', '/run'];

export interface AgentProgram {
  command: string[];
  /** What it must read to run, besides the system's folders. */
  readable: string[];
  /** Programs on its PATH, by the path of their link. */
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
  const hint = `Install it, or give its whole path as the agent's command: nuncio agents add ${name} --command PATH`;
  throw new NuncioError('not-found', `${program} is not installed on the node's PATH.`, hint);
}

export async function programOf(
  core: Needs,
  agent: AgentDefinition,
  toolchain: Toolchain,
): Promise<AgentProgram> {
  const program = locate(agent);
  // After an interpreter, the agent's own program is the first argument.
  const rest = agent.command.slice(1);
  const script = rest
    .slice(0, 1)
    .filter((word) => isAbsolute(word) && isFile(word))
    .map((word) => realpathSync(word));
  const spare = ['node', 'npm', 'npx']
    .map((name) => [join(INSIDE.spareTools, name), join(dirname(process.execPath), name)] as const)
    .filter(([, path]) => isFile(path))
    .map(([link, path]) => [link, realpathSync(path)] as const);
  const owners = Object.entries(toolchain.tools).map(
    ([name, path]) => [join(INSIDE.tools, name), path] as const,
  );
  const own = [program, ...script, process.execPath, ...spare.map(([, path]) => path)].map(installationOf);
  const { libraries } = await withLibraries(process.execPath);
  // The project's Node may be too old for the agent itself.
  const isNodeScript = /^#!\S*\/env node\s/.test(await text(createReadStream(program, { end: 99 })));
  return {
    command: [...(isNodeScript ? [process.execPath] : []), program, ...script, ...rest.slice(script.length)],
    readable: [
      ...new Set([
        ...libraries,
        ...[...own, ...agent.mounts].map((path) => checkedMount(core, path)),
        ...[...toolchain.readable, ...Object.values(toolchain.tools).map(installationOf)].filter((path) =>
          unlessFailing(() => checkedMount(core, path)),
        ),
      ]),
    ],
    tools: Object.fromEntries([...spare, ...owners]),
  };
}
