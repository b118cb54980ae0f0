import { NuncioError } from '../../protocol/errors.ts';

/** The node would take their paths for its own. */
const NEED_THE_CALLERS_FILES = new Map([
  [
    'workspaces.add',
    'Workspaces need a node that runs beside them. Without one, each file and command asks.',
  ],
  ['setup.undo', 'Use "nuncio setup AGENT --undo".'],
  ['backup', 'Run it beside the node, such as with "docker compose exec".'],
]);

export function requireWorksRemotely(method: string): void {
  const hint = NEED_THE_CALLERS_FILES.get(method);
  if (hint)
    throw new NuncioError('denied', "Through NUNCIO_URL the node cannot see this machine's files.", hint);
}
