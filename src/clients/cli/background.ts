import { spawn, type ChildProcess } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import type { Output } from '../../protocol/catalog/catalog.ts';
import { NuncioError, type ErrorCode } from '../../protocol/errors.ts';
import type { Home } from '../../protocol/home.ts';

/** What a node tells the command that started it. */
export type StartReport =
  | { status: Output<'status'> }
  | { code: ErrorCode; message: string; hint?: string | undefined };

/** Set for a node that reports to its starter. An `attached` one also stops when its starter ends. */
export const STARTED_AS = 'NUNCIO_STARTED_AS';

/** Starts the node in a process of its own, and resolves when it is ready. */
export async function startInBackground(
  home: Home,
  as: 'attached' | 'detached',
): Promise<{ child: ChildProcess; status: Output<'status'> }> {
  const { NUNCIO_PASSPHRASE_FILE: _passphraseFile, ...environment } = process.env;
  const child = spawn(process.execPath, [fileURLToPath(import.meta.url), 'up', '--home', home.root], {
    cwd: '/',
    detached: true,
    env: { ...environment, [STARTED_AS]: as },
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const report = await new Promise<StartReport>((resolve, reject) => {
    child.once('message', resolve).once('error', reject);
    child.once('close', () =>
      reject(new NuncioError('internal', 'The node ended while it was starting.', `See ${home.log}.`)),
    );
  });
  if ('code' in report) throw new NuncioError(report.code, report.message, report.hint);
  return { child, status: report.status };
}
