import { type Multiaddr, multiaddr } from '@multiformats/multiaddr';
import { isDirectAddress, LISTEN_ADDRESS } from '../../protocol/addresses.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { isPublicAddress } from '../../system/public-address.ts';

/** The part of libp2p's transport manager that opens and closes listeners on a running node. */
export interface Transports {
  listen(addresses: Multiaddr[]): Promise<void>;
  unlisten(addresses: Multiaddr[]): Promise<void>;
  getAddrs(): Multiaddr[];
}

const CAUSES = {
  EADDRINUSE: 'another program uses that port',
  EACCES: 'that port needs special rights',
  EADDRNOTAVAIL: 'this machine has no such address',
  EAFNOSUPPORT: 'this machine has no such address',
};

/** libp2p keeps the system's error only as text. */
export function causeOfListenFailure(error: unknown): string | undefined {
  return Object.entries(CAUSES).find(([code]) => String(error).includes(code))?.[1];
}

export class Listeners {
  readonly #transports: Transports;
  /** From each address as configured to the one that was bound for it. */
  readonly #open = new Map<string, string>();

  constructor(transports: Transports) {
    this.#transports = transports;
  }

  /** Public ones come first and loopback last, by how likely each is to be of use to a peer. */
  addresses(): string[] {
    const isLoopback = (address: string): number => Number(/^\/ip4\/127\.|^\/ip6\/::1\//.test(address));
    return [...new Set(this.#transports.getAddrs().map(String))]
      .filter(isDirectAddress)
      .sort(
        (a, b) => isLoopback(a) - isLoopback(b) || Number(isPublicAddress(b)) - Number(isPublicAddress(a)),
      )
      .slice(0, LIMITS.addressesPerPeer);
  }

  /** Leaves alone the listeners that stay. If a new one cannot be opened, the old ones are put back. */
  async moveTo(wanted: string[], lastAddresses: string[]): Promise<void> {
    const before = [...this.#open.keys()];
    const addressesBefore = this.addresses();
    try {
      await this.#apply(wanted, lastAddresses);
    } catch (error) {
      await this.#apply(before, addressesBefore);
      throw error;
    }
  }

  async #apply(wanted: string[], lastAddresses: string[]): Promise<void> {
    for (const [address, bound] of this.#open) {
      if (wanted.includes(address)) continue;
      await this.#transports.unlisten([multiaddr(bound)]);
      this.#open.delete(address);
    }
    for (const address of wanted) {
      if (!this.#open.has(address)) this.#open.set(address, await this.#bind(address, lastAddresses));
    }
  }

  async #bind(address: string, lastAddresses: string[]): Promise<string> {
    let cause = 'it is not of the form /ip4/HOST/tcp/PORT or /ip6/HOST/tcp/PORT';
    const candidates = LISTEN_ADDRESS.test(address) ? [...withLastPort(address, lastAddresses), address] : [];
    for (const candidate of candidates) {
      try {
        await this.#transports.listen([multiaddr(candidate)]);
        return candidate;
      } catch (error) {
        cause = causeOfListenFailure(error) ?? cause;
      }
    }
    throw new NuncioError('listen-failed', `Could not listen on ${address}: ${cause}.`);
  }
}

/** "Any port" means the last one if it is free, since that is where friends will look. */
function withLastPort(address: string, lastAddresses: string[]): string[] {
  const [, family, host, , port, webSocket] = address.split('/');
  if (port !== '0') return [];
  const alike = lastAddresses.filter((each) => each.split('/')[5] === webSocket);
  const last =
    alike.find((each) => each.startsWith(`/${family}/${host}/`)) ??
    alike.find((each) => each.startsWith(`/${family}/`));
  return last ? [address.replace('/tcp/0', `/tcp/${last.split('/')[4]}`)] : [];
}
