import type { z } from 'zod';
import { AGENT_METHODS, RUN_METHODS, SETUP_METHODS } from './agents.ts';
import { ASKING_METHODS } from './asking.ts';
import { AUDIT_METHODS } from './audit.ts';
import { CONSOLE_METHODS, TOKEN_METHODS } from './console.ts';
import { FORGE_METHODS } from './forges.ts';
import { INBOX_METHODS } from './inbox.ts';
import type { Method } from './method.ts';
import { MODEL_METHODS } from './models.ts';
import { BACKUP_METHODS, MONITORING_METHODS, NODE_METHODS, QUEUE_METHODS } from './node.ts';
import { PEER_METHODS, RELAY_METHODS } from './peers.ts';
import { REVIEW_METHODS } from './review.ts';
import { RULE_METHODS } from './rules.ts';
import { TOLD_METHODS } from './told.ts';
import { TOOL_CALL_METHODS } from './tool-calls.ts';
import { TOOL_METHODS } from './tools.ts';
import { TRIGGER_METHODS } from './triggers.ts';
import { BROWSING_METHODS, VAULT_METHODS } from './vault.ts';

/** Every operation of a node. The command line, JSON-RPC and the reference are all made from this. */
export const CATALOG = {
  ...NODE_METHODS,
  ...MONITORING_METHODS,
  ...VAULT_METHODS,
  ...BROWSING_METHODS,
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
  ...TOLD_METHODS,
  ...REVIEW_METHODS,
  ...TOOL_CALL_METHODS,
  ...AGENT_METHODS,
  ...RUN_METHODS,
  ...FORGE_METHODS,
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
