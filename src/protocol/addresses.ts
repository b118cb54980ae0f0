const DIRECT = String.raw`/(?:ip4/[\d.]{7,15}|ip6/[\da-fA-F:.]{2,45}|dns[46]?/[\w.-]{1,200})/tcp/\d{1,5}(?:/ws|/wss|/tls/ws)?`;

/** A host and a TCP port, perhaps with WebSocket: never a unix path, and no peer id. */
export const DIRECT_ADDRESS = new RegExp(`^${DIRECT}$`);
export const LISTEN_ADDRESS = /^\/ip[46]\/[0-9a-f.:]+\/tcp\/\d{1,5}(?:\/ws)?$/i;
const CIRCUIT_ADDRESS = new RegExp(`^(${DIRECT})/p2p/([1-9A-HJ-NP-Za-km-z]{52})/p2p-circuit$`);

export const isDirectAddress = (address: string): boolean => DIRECT_ADDRESS.test(address);
export const isPeerAddress = (address: string): boolean =>
  isDirectAddress(address) || CIRCUIT_ADDRESS.test(address);

export function writeCircuit(relay: string, relayAddress: string): string {
  return `${relayAddress}/p2p/${relay}/p2p-circuit`;
}

export function readCircuit(address: string): { relay: string; relayAddress: string } | undefined {
  const [, relayAddress, relay] = CIRCUIT_ADDRESS.exec(address) ?? [];
  return relay && relayAddress ? { relay, relayAddress } : undefined;
}
