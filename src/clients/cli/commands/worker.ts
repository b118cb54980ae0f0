import type { Define } from '../define.ts';
import { EXIT } from '../invocation.ts';
import { loadCore } from '../offline.ts';
import { say } from '../terminal.ts';
import { addServerOptions, readServer, type ServerFiles } from '../views/queue.ts';

export function addWorker(define: Define): void {
  const about = {
    words: 'worker brain',
    description:
      "Run a confined Brain that takes a node's jobs from its queue server. It needs no node here.",
    example: 'worker brain --url-file brain.url --ca-file ca.pem',
  };
  const command = define<ServerFiles>(about, async (invocation, given) => {
    const choice = await readServer(given);
    const { startLoneWorker } = await loadCore();
    const stopped = new Promise((resolve) => {
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
    });
    await using worker = await startLoneWorker(choice, invocation.home);
    invocation.report({ server: worker.server, pid: worker.pid }, ({ server }) =>
      say(`A confined Brain takes jobs from ${server}. Ctrl-C ends it.`),
    );
    await stopped;
    return EXIT.done;
  });
  addServerOptions(command);
}
