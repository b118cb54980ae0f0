// An agent starts a server as it would anywhere. The node sees it listen, and offers it to the owner.
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import type { Parts } from '../../../gate/parts.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { RUN_LIMITS } from '../../../protocol/runs.ts';
import { SECOND } from '../../../protocol/time.ts';
import type { Run } from '../../../store/runs.ts';
import { splice } from '../../../system/streams.ts';
import { takingTurns } from '../../../system/turns.ts';
import type { StartedAgent } from './launch.ts';
import { ASKS, type NetworkNeeds, throughGate } from './network-cards.ts';

type Needs = NetworkNeeds & Pick<Parts, 'events'>;

/** From here up, Linux hands ports to whoever asks for any, as tests do. */
const FIRST_EPHEMERAL_PORT = 32_768;
const LISTENING = /^ *\d+: \w+:(\w{4}) \w+:0000 0A /gm;

async function listeningPorts({ processes }: StartedAgent): Promise<Set<number>> {
  const read = (table: string) => readFile(`${processes}/1/net/${table}`, 'utf8').catch(() => '');
  const tables = await Promise.all(['tcp', 'tcp6'].map(read));
  return new Set([...tables.join('').matchAll(LISTENING)].map(([, port]) => Number.parseInt(port!, 16)));
}

const listen = (server: Server, port: number, host: string) => once(server.listen(port, host), 'listening');

/** The servers of one process of a run. */
export class Ports {
  readonly #core: Needs;
  readonly #run: Run;
  readonly #sandbox: StartedAgent;
  readonly #over: AbortSignal;
  /** Cookies and passkeys go by the host and ignore the port, so on `localhost` a page would get the console's. */
  readonly #address = `127.${randomInt(1, 255)}.${randomInt(256)}.${randomInt(1, 255)}`;
  readonly #offers = new Map<number, { card: string; server: Server; address: string }>();
  readonly #visitors = new Set<Socket>();
  readonly #inTurn = takingTurns();
  #own = new Set<number>();
  #since = new Map<number, number>();
  #cards = 0;

  constructor(core: Needs, run: Run, sandbox: StartedAgent, over: AbortSignal) {
    this.#core = core;
    this.#run = run;
    this.#sandbox = sandbox;
    this.#over = over;
  }

  /** Whether a server is up that the owner may look at, or is being asked about. */
  get isServing(): boolean {
    return [...this.#offers].some(
      ([port, { card }]) => this.#since.has(port) && ['pending', 'done'].includes(this.#stateOf(card)),
    );
  }

  /** What listens already is the agent's own, or Nuncio's. Resolves once that is known. */
  async watch(onFailure: (error: unknown) => void): Promise<void> {
    this.#own = await listeningPorts(this.#sandbox);
    void this.#keepLooking().catch(onFailure);
  }

  /** A server that the agent leaves running is meant for the owner. During a turn, one may be a test's. */
  look(isTurnOver: boolean): Promise<void> {
    return this.#inTurn(() => this.#look(isTurnOver));
  }

  #stateOf(card: string): string {
    return this.#core.approvals.get(card)?.state ?? 'void';
  }

  async #keepLooking(): Promise<void> {
    try {
      while (!this.#over.aborted) {
        await this.look(this.#core.store.runs.get(this.#run.id)?.state === 'idle');
        await setTimeout(SECOND, undefined, { signal: this.#over }).catch(() => {});
      }
    } finally {
      // An offer that is under way ends first.
      await this.#inTurn(async () => {});
      for (const { server } of this.#offers.values()) server.close();
      for (const visitor of this.#visitors) visitor.destroy();
    }
  }

  async #look(isTurnOver: boolean): Promise<void> {
    const { approvals } = this.#core;
    const ports = (await listeningPorts(this.#sandbox)).difference(this.#own);
    const now = performance.now();
    this.#since = new Map([...ports].map((port) => [port, this.#since.get(port) ?? now]));
    for (const [port, { card, server }] of this.#offers) {
      if (ports.has(port) || this.#stateOf(card) !== 'pending') continue;
      approvals.withdraw(approvals.get(card)!, 'Its server has stopped.');
      server.close();
      this.#offers.delete(port);
    }
    for (const [port, since] of this.#since) {
      if (this.#offers.has(port) || this.#cards >= RUN_LIMITS.portCards || this.#over.aborted) continue;
      const isSteady = port < FIRST_EPHEMERAL_PORT && now - since >= RUN_LIMITS.steadyPortMs;
      if (isTurnOver || isSteady) await this.#offer(port);
    }
    if (!this.#over.aborted) this.#noteOpened();
  }

  #noteOpened(): void {
    const { store, events } = this.#core;
    const servers = [...this.#offers].flatMap(([port, { card, address }]) =>
      this.#since.has(port) && this.#stateOf(card) === 'done' ? address : [],
    );
    if (servers.join() === (store.runs.get(this.#run.id)!.details.servers ?? []).join()) return;
    store.runs.note(this.#run.id, { servers });
    events.emit('run', this.#run.id);
  }

  /** The address is taken first, so that the card names the one that opens. */
  async #offer(port: number): Promise<void> {
    const server = createServer({ allowHalfOpen: true }, (visitor) => this.#admit(port, visitor));
    server.maxConnections = RUN_LIMITS.proxyConnections;
    await listen(server, port, this.#address).catch(() => listen(server, 0, this.#address));
    const address = `http://${this.#address}:${(server.address() as AddressInfo).port}/`;
    try {
      const card = await throughGate(this.#core, this.#run, ASKS, {
        kind: 'port',
        summary: `Open the server that ${this.#run.agent} started on port ${port}, at ${address}`,
        call: { method: 'network.listen', input: { port, address } },
        reason:
          "Approving opens it to this machine until the run's process ends. Its pages run in your browser, where the sandbox does not hold them.",
      });
      this.#offers.set(port, { card: card!.id, server, address });
      this.#cards += 1;
    } catch (error) {
      server.close();
      // With too many cards waiting, the next look tries again.
      if (!(error instanceof NuncioError)) throw error;
    }
  }

  #admit(port: number, visitor: Socket): void {
    const card = this.#offers.get(port)?.card;
    visitor.on('error', () => {}).on('close', () => this.#visitors.delete(visitor));
    const inside = card && this.#stateOf(card) === 'done' && this.#sandbox.visit(port);
    if (!inside) return void visitor.destroy();
    this.#visitors.add(visitor);
    splice(visitor, inside);
  }
}
