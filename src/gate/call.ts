import type { OwnerKey } from '../identity/passphrase.ts';
import type { CATALOG, Input, MethodName, Output } from '../protocol/catalog/catalog.ts';
import { NuncioError } from '../protocol/errors.ts';
import type { Card } from '../store/cards.ts';
import type { BrowserSession } from '../store/sign-ins.ts';
import type { Ruling } from './operation.ts';
import type { Principal } from './principal.ts';

/** The owner or an agent, on one connection. */
export interface Caller extends Principal {
  /** Present where the owner proved the passphrase on this connection. */
  ownerKey?: OwnerKey | undefined;
  /** Where the owner calls from the console. */
  browser?: BrowserSession;
  /** Where the call comes through NUNCIO_URL, from a machine whose files the node cannot see. */
  isRemote?: true;
  /** Where the owner approved an agent's card: that agent. */
  onBehalfOf?: string | undefined;
  /** Aborted when the caller has gone. */
  signal: AbortSignal;
  /** The gate that this call came through, by which an approved call comes too. */
  dispatch: (caller: Caller, name: string, params: unknown) => Promise<unknown>;
}

export function provenKey({ ownerKey }: Caller): OwnerKey {
  if (!ownerKey)
    throw new NuncioError(
      'owner-only',
      'This needs the passphrase itself.',
      'Give it in Settings, or in a terminal.',
    );
  return ownerKey;
}

/** A change to the store that is kept only if the running node takes it. */
export class Trial<Result> {
  /** Writes, and returns how to take that back. */
  readonly change: () => () => void;
  /** Makes the node follow the store. If it fails, it runs again once the change is taken back. */
  readonly apply: () => Promise<Result>;

  constructor(change: () => () => void, apply: () => Promise<Result>) {
    this.change = change;
    this.apply = apply;
  }
}

/**
 * A synchronous handler is one transaction, with its audit record inside. One that waits, or acts outside the
 * store, is `async`: it can only read the store, and returns its writes as a function or a `Trial`.
 */
export type Handler<Needs, Name extends MethodName> = (
  core: Needs,
  input: Input<Name>,
  caller: Caller,
) => Output<Name> | Promise<Output<Name> | (() => Output<Name>) | Trial<Output<Name>>>;

/** The handlers for one group of the catalog's methods. */
export type Handlers<Needs, Group> = { [Name in keyof Group & MethodName]: Handler<Needs, Name> };

type Conditional = {
  [Name in MethodName]: (typeof CATALOG)[Name] extends { agents: 'conditional' } ? Name : never;
}[MethodName];

/** For each conditional method of a group: whether this call of an agent's may go ahead without a card. */
export type Conditions<Needs, Group> = {
  [Name in keyof Group & Conditional]: (core: Needs, input: Input<Name>, caller: Caller) => boolean | Ruling;
};

/** What one kind of card is bound to, and what the owner's answer does. */
export interface CardKind {
  /** The fingerprint that the card would have if it were raised now; nothing, if its target is gone. */
  fingerprint(card: Card): string | undefined;
  /** Present where its asker comes back to spend the approval. Otherwise approving carries it out. */
  collectWithinMs?: number;
  /** May wait or refuse without spending the card. Returns what to run once the card is `running` on disk. */
  prepare?(
    card: Card,
    answer: Input<'approve'>,
    caller: Caller,
  ): Promise<() => Promise<{ held: unknown; result: unknown }>>;
  /** Present where the owner answers in words: the card as it is with them. */
  withAnswer?: (card: Card, text: string) => Partial<Card>;
  /** In the transaction that records the answer. */
  onApproved?(card: Card, answer: Input<'approve'>): void;
  onDenied?(card: Card): void;
}

export type CardKinds = Record<Card['kind'], CardKind>;
