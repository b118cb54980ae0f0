import type { z } from 'zod';
import { AGENT_METHODS } from './agents.ts';
import { ASKING_METHODS } from './asking.ts';
import { AUDIT_METHODS } from './audit.ts';
import { BACKUP_METHODS } from './backup.ts';
import { CONSOLE_METHODS } from './console.ts';
import { INBOX_METHODS } from './inbox.ts';
import type { Method } from './method.ts';
import { MODEL_METHODS } from './models.ts';
import { MONITORING_METHODS } from './monitoring.ts';
import { NODE_METHODS } from './node.ts';
import { PEER_METHODS } from './peers.ts';
import { QUEUE_METHODS } from './queue.ts';
import { RELAY_METHODS } from './relay.ts';
import { REMOVED_METHODS } from './removed.ts';
import { REVIEW_METHODS } from './review.ts';
import { RULE_METHODS } from './rules.ts';
import { RUN_METHODS } from './runs.ts';
import { SEARCH_METHODS } from './search.ts';
import { SETUP_METHODS } from './setup.ts';
import { TOKEN_METHODS } from './tokens.ts';
import { TOOL_CALL_METHODS } from './tool-calls.ts';
import { TOOL_METHODS } from './tools.ts';
import { TRIGGER_METHODS } from './triggers.ts';
import { VAULT_TREE_METHODS } from './vault-tree.ts';
import { VAULT_METHODS } from './vault.ts';

/** Every operation of a node. The command line, JSON-RPC and the reference are all made from this. */
export const CATALOG = {
  ...NODE_METHODS,
  ...MONITORING_METHODS,
  ...VAULT_METHODS,
  ...VAULT_TREE_METHODS,
  ...REMOVED_METHODS,
  ...SEARCH_METHODS,
  ...MODEL_METHODS,
  ...PEER_METHODS,
  ...RELAY_METHODS,
  ...ASKING_METHODS,
  ...TOOL_METHODS,
  ...INBOX_METHODS,
  ...CONSOLE_METHODS,
  ...TOKEN_METHODS,
  ...SETUP_METHODS,
  ...RULE_METHODS,
  ...REVIEW_METHODS,
  ...TOOL_CALL_METHODS,
  ...AGENT_METHODS,
  ...RUN_METHODS,
  ...TRIGGER_METHODS,
  ...QUEUE_METHODS,
  ...AUDIT_METHODS,
  ...BACKUP_METHODS,
};

export type MethodName = keyof typeof CATALOG;
export type Input<Name extends MethodName> = z.output<(typeof CATALOG)[Name]['input']>;
export type Arguments<Name extends MethodName> = z.input<(typeof CATALOG)[Name]['input']>;
export type Output<Name extends MethodName> = z.output<(typeof CATALOG)[Name]['output']>;

export const METHODS = Object.entries(CATALOG) as [MethodName, Method][];

export function findMethod(name: string): Method | undefined {
  return Object.hasOwn(CATALOG, name) ? CATALOG[name as MethodName] : undefined;
}
