import { NuncioError } from './errors.ts';

/** The image sets this. It only chooses who builds the walls: each process still probes its own. */
export const IN_CONTAINERS = process.env['NUNCIO_CONTAINERS'] === '1';

export const CONTAINER = {
  /** The same path in the Core's container and in the model's. */
  weights: '/weights.gguf',
  modelServer: '/opt/llama/bin/llama-server',
  /** A role's health check looks for this. */
  readyFile: '/tmp/ready',
};

/** One line from the Core, which starts one run of a role. The run ends with the connection. */
export interface Orders {
  nodeArguments: string[];
  /** Contents by path, which leads into the container's memory. */
  files: Record<string, string>;
  readyLine: string;
}

/** The line that comes ahead of the orders, while the role rests. */
export const STAND_BY = 'stand by';

/** A volume that only the Core and this role mount. */
export const ordersFolderOf = (role: string): string => `/run/orders/${role}`;
export const ordersSocketOf = (role: string): string => `${ordersFolderOf(role)}/core.sock`;

export function requireNativeNode(what: string): void {
  if (!IN_CONTAINERS) return;
  throw new NuncioError(
    'sandbox-unavailable',
    `${what} needs a native Linux node: its sandbox cannot be made inside a container.`,
    'Install Nuncio on the machine itself.',
  );
}
