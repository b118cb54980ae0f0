import { execFile } from 'node:child_process';
import { closeSync, openSync, readSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import type { Logger } from 'pino';
import { CONTAINER, IN_CONTAINERS } from '../protocol/containers.ts';
import { NuncioError, invalidInput } from '../protocol/errors.ts';
import { MODEL_SOCKETS } from '../protocol/model.ts';
import { MINUTE } from '../protocol/time.ts';
import { outputLogger } from '../system/process-output.ts';
import { confine } from './confine.ts';
import { bundlePath } from './programs.ts';
import { prepareMounts, watchMounts, type Confined, type Mount, type Places, ROLES } from './roles.ts';

const MAGIC = 'GGUF';

const SERVER_ARGUMENTS = [
  ['--model', CONTAINER.weights, '--host', MODEL_SOCKETS.model, '--ctx-size', '8192', '--no-webui'],
  // What one asker's prompt left in a cache could be timed, or read, by the next.
  ['--parallel', '1', '--no-cache-prompt', '--cache-ram', '0', '--no-slots'],
  // The budget stops a model whose template has no switch for thinking.
  ['--reasoning', 'off', '--reasoning-budget', '0'],
].flat();

function beginsAsGguf(file: string): boolean {
  const start = Buffer.alloc(MAGIC.length);
  const descriptor = openSync(file, 'r');
  readSync(descriptor, start);
  closeSync(descriptor);
  return start.toString() === MAGIC;
}

function unusable(file: string, why: string): NuncioError {
  return invalidInput(`The model file ${file} ${why}.`, 'Set model.file to a whole GGUF file, or to "".');
}

export function checkModelFile(file: string): void {
  if (IN_CONTAINERS && file !== CONTAINER.weights)
    throw unusable(file, `is not in the model's container, which has NUNCIO_MODEL at ${CONTAINER.weights}`);
  try {
    if (statSync(file).isFile() && beginsAsGguf(file)) return;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw unusable(file, code === 'ENOENT' ? 'is missing' : `cannot be read (${code})`);
  }
  throw unusable(file, 'is not a GGUF file');
}

/** The system's llama-server, or else the pinned one, which the first call fetches. */
export async function findModelServer(signal?: AbortSignal): Promise<string> {
  if (IN_CONTAINERS) return CONTAINER.modelServer;
  const script = join(dirname(bundlePath('sandbox')), '../bin/model-server.js');
  try {
    const { stdout } = await promisify(execFile)(process.execPath, [script], { signal });
    return realpathSync(stdout.trim());
  } catch (error) {
    const reason = (error as { stderr?: string }).stderr?.trim().split('\n').at(-1) ?? '';
    throw new NuncioError(
      'sandbox-unavailable',
      `llama-server is not installed: ${reason}`,
      'Install llama.cpp, or install micromamba and Nuncio will fetch it.',
    );
  }
}

/** One run of llama-server, which holds its weights and a folder for its socket. */
export async function startModelServer(
  file: string,
  places: Places,
  log: Logger,
  run: AbortController,
): Promise<Confined> {
  checkModelFile(file);
  const program = await findModelServer(run.signal);
  const weights: Mount = { folder: 'weights', outside: file, inside: CONTAINER.weights, writable: false };
  const mounts = [...prepareMounts('model', places), weights];
  const whenReplaced = watchMounts(mounts);
  let logOutput: ((line: string) => void) | undefined = outputLogger(log);
  const running = await confine({
    role: 'model',
    places,
    mounts,
    program,
    bundle: bundlePath('sandbox'),
    bundleArguments: ['model', program, 'llama-server', ...SERVER_ARGUMENTS],
    readyLine: ROLES.model.readyLine,
    startDeadlineMs: 3 * MINUTE,
    onOutput: (line) => logOutput?.(line),
    signal: run.signal,
  }).catch((error: unknown) => {
    const hasEnded = error instanceof NuncioError && error.code === 'unavailable';
    throw hasEnded ? unusable(file, "could not be loaded by llama-server; the node's log says why") : error;
  });
  // From here on, its complaints may quote a question or a note.
  logOutput = undefined;
  whenReplaced(run);
  return running;
}
