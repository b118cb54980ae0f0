import * as z from 'zod';
import type { ErrorCode } from './errors.ts';

export const rpcRequest = z.strictObject({
  jsonrpc: z.literal('2.0'),
  id: z.union([z.string(), z.number(), z.null()]).optional(),
  method: z.string(),
  params: z.unknown().optional(),
});

/** The `data` of a JSON-RPC error. */
interface RpcFailure {
  code: ErrorCode;
  hint?: string | undefined;
  card?: string | undefined;
}

export type RpcResponse = { jsonrpc: '2.0'; id: string | number | null } & (
  | { result: unknown; rawBytes?: number }
  | { error: { code: number; message: string; data: RpcFailure } }
);

/** Bytes as a result's `data`. A socket sends them as they are, and anything else as base64. */
export const asRawData = (bytes: Buffer): string =>
  Object.assign(bytes, { toJSON: () => bytes.toString('base64') }) as unknown as string;

/** Methods about the connection itself, which the catalog's roles rest on. */
export const SESSION_METHODS = {
  'session.salt': {
    description:
      'The salt for turning the passphrase into the owner key: scrypt, N 131072, r 8, p 1, 32 bytes, after NFKC and trimming.',
    input: z.strictObject({}),
    output: z.object({ salt: z.string() }),
  },
  'session.open': {
    description: "Take the owner's role. It works only before any other call on the connection.",
    input: z.strictObject({ ownerKey: z.string().max(100) }),
    output: z.object({ role: z.string() }),
  },
  'session.lower': {
    description:
      "Become an agent for the rest of the connection. Only the owner may name a run that is not the caller's own.",
    input: z.strictObject({
      run: z
        .string()
        .regex(/^[0-9a-f]{8,32}$/)
        .optional(),
    }),
    output: z.object({ role: z.string() }),
  },
} as const;
