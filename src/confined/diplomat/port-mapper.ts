import { isIPv4 } from 'node:net';
import type { Reach } from '../../protocol/link.ts';
import { SECOND } from '../../protocol/time.ts';
import { isPublicAddress } from '../../system/public-address.ts';
import type { DiplomatLimits } from './limits.ts';
import { callRouter, findRouter, type Router, RouterRefusal } from './upnp.ts';

const PORT_TAKEN = 718;
const ONLY_PERMANENT_LEASES = 725;
const PORTS_TRIED = 4;

interface Mapping {
  port: number;
  renewAt: number;
}

const hostOf = (address: string): string => address.split('/')[2]!;
const portOf = (address: string): number => Number(address.split('/')[4]);
const entry = (port: number): Record<string, string | number> => ({
  NewRemoteHost: '',
  NewExternalPort: port,
  NewProtocol: 'TCP',
});

/** Has the router forward a port to each listener, through its restarts and changes of address and network. */
export class PortMapper {
  state: Reach['upnp'] = 'off';
  /** Where the forwarded ports are, seen from outside. */
  addresses: string[] = [];
  readonly #limits: DiplomatLimits;
  #router: Router | undefined;
  /** By the listener's port. */
  readonly #mappings = new Map<number, Mapping>();
  #wanted = 'off';
  #nextCheckAt = Infinity;
  #work: Promise<void> = Promise.resolve();

  constructor(limits: DiplomatLimits) {
    this.#limits = limits;
  }

  /** Takes the listeners' addresses, or nothing to give every port back. Waits for the router only if they changed. */
  keep(listening?: string[]): Promise<void> {
    const local = listening?.filter((each) => /^\/ip4\/(?!127\.)/.test(each) && !isPublicAddress(each));
    const wanted = local?.join() ?? 'off';
    const isChanged = wanted !== this.#wanted;
    if (isChanged || performance.now() >= this.#nextCheckAt) {
      this.#wanted = wanted;
      this.#nextCheckAt = Infinity;
      this.#work = this.#work.then(() => (local ? this.#check(local) : this.#giveBack()));
    }
    return isChanged ? this.#work : Promise.resolve();
  }

  async #giveBack(): Promise<void> {
    await this.#unmapBesides([], AbortSignal.timeout(this.#limits.routerMs));
    [this.state, this.addresses, this.#router] = ['off', [], undefined];
  }

  async #check(local: string[]): Promise<void> {
    const clients = [...new Set(local.map(hostOf))];
    const attempt = async (isKnown: boolean): Promise<void> => {
      const signal = AbortSignal.timeout(this.#limits.routerMs);
      if (!isKnown) this.#router = await Promise.any(clients.map((client) => findRouter(client, signal)));
      await this.#mapAll(local, signal);
    };
    try {
      const isKnown = clients.includes(this.#router?.client ?? '');
      // A router that has restarted may answer on another port.
      await (isKnown ? attempt(true).catch(() => attempt(false)) : attempt(false));
    } catch (error) {
      [this.state, this.addresses] = [error instanceof RouterRefusal ? 'refused' : 'no-router', []];
    }
    this.#nextCheckAt = performance.now() + this.#limits.routerCheckMs;
  }

  async #mapAll(local: string[], signal: AbortSignal): Promise<void> {
    const router = this.#router!;
    const host = (await callRouter(router, 'GetExternalIPAddress', {}, signal))('NewExternalIPAddress');
    const isOutside = isIPv4(host) && isPublicAddress(`/ip4/${host}`);
    const listeners = isOutside ? local.filter((address) => hostOf(address) === router.client) : [];
    await this.#unmapBesides(listeners.map(portOf), signal);
    const addresses: string[] = [];
    for (const listener of listeners) {
      const port = await this.#map(portOf(listener), signal);
      addresses.push(listener.replace(/^\/ip4\/[\d.]+\/tcp\/\d+/, `/ip4/${host}/tcp/${port}`));
    }
    [this.state, this.addresses] = [isOutside ? 'mapped' : 'no-public-address', addresses];
  }

  /** Resolves to the port outside, which is the listener's own unless another machine has that. */
  async #map(inside: number, signal: AbortSignal): Promise<number> {
    const known = this.#mappings.get(inside);
    if (known && Date.now() < known.renewAt && (await this.#isOurs(known.port, signal))) return known.port;
    const router = this.#router!;
    let lease = this.#limits.routerLeaseMs / SECOND;
    for (let port = known?.port ?? inside, tried = 1; ; tried++) {
      const mapping = {
        ...entry(port),
        NewInternalPort: inside,
        NewInternalClient: router.client,
        NewEnabled: 1,
        NewPortMappingDescription: 'Nuncio',
        NewLeaseDuration: lease,
      };
      try {
        await callRouter(router, 'AddPortMapping', mapping, signal);
        this.#mappings.set(inside, { port, renewAt: Date.now() + this.#limits.routerLeaseMs / 2 });
        return port;
      } catch (error) {
        const code = error instanceof RouterRefusal && tried < PORTS_TRIED && error.code;
        if (code === ONLY_PERMANENT_LEASES) lease = 0;
        else if (code === PORT_TAKEN) port++;
        else throw error;
      }
    }
  }

  async #isOurs(port: number, signal: AbortSignal): Promise<boolean> {
    const router = this.#router!;
    return callRouter(router, 'GetSpecificPortMappingEntry', entry(port), signal).then(
      (reply) => reply('NewInternalClient') === router.client,
      () => false,
    );
  }

  async #unmapBesides(kept: number[], signal: AbortSignal): Promise<void> {
    for (const [inside, { port }] of this.#mappings) {
      if (kept.includes(inside)) continue;
      this.#mappings.delete(inside);
      // If this fails, the lease ends it.
      if (await this.#isOurs(port, signal))
        await callRouter(this.#router!, 'DeletePortMapping', entry(port), signal).catch(() => undefined);
    }
  }
}
