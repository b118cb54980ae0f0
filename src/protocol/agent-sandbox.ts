/** Where an agent finds what Nuncio gives it. */
export const INSIDE = {
  home: '/run/agent/home',
  tools: '/run/agent/bin',
  /** Nuncio's own Node, for a project whose owner has none. */
  spareTools: '/run/agent/spare',
  init: '/run/agent/init.mjs',
  commandLine: '/run/agent/cli.mjs',
  /** The command line loads this from beside itself. */
  mcp: '/run/agent/mcp.js',
  proxy: '/run/agent/proxy.sock',
  /** The machine's authorities, and the one by which the proxy answers as the provider. */
  authorities: '/run/agent/authorities.pem',
  /** Stands for the node's home, and holds only the run's own control socket. */
  node: '/run/agent/node',
} as const;

export const DESCRIPTORS = { info: 3, orders: 4, report: 5, visits: 6, firstFile: 7 } as const;

/** What the Core tells the first program in the sandbox. It may hold a credential, so it comes through a pipe. */
export interface Orders {
  command: string[];
  workspace: string;
  env: Record<string, string>;
  /** Listed servers on the machine's loopback, which get a listener at the same address inside. */
  loopback: { name: string; host: string; port: number }[];
  /** What the probe must fail to do. */
  forbiddenPort: number;
  hidden: { path: string; identity: string | undefined }[];
  readOnly: string[];
}

export interface AgentDefinition {
  name: string;
  command: string[];
  /** Each is HOST:PORT or *.DOMAIN:PORT. */
  hosts: string[];
  env: Record<string, string>;
  credentialVariable?: string;
  /** As the owner named it. `credentialHostOf` has the default. */
  credentialHost?: string;
  credentialIn?: 'proxy' | 'sandbox';
  /** Folders that it may read. */
  mounts: string[];
  /** Read-only files by their path inside. In /etc they outrank the settings of a home or a workspace. */
  files: Record<string, string>;
}

/** What the owner has set for an agent. */
export type AgentChanges = Partial<Omit<AgentDefinition, 'name' | 'files'>>;
