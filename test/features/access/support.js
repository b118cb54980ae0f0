import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';

export const failureOf = (call) =>
  call.then(
    () => ({ code: 'no error' }),
    (error) => error,
  );

export const codeOf = async (call) => (await failureOf(call)).code;

/** The id of the card that an agent's call raises. */
export async function cardFrom(call) {
  const { code, card } = await failureOf(call);
  expect(code).toBe('approval-required');
  return card;
}

export const cardsOf = async (node) => (await node.call('inbox', { all: true })).items;
export const cardOn = async (node, id) => (await cardsOf(node)).find((card) => card.id === id);

export function filesHolding(folder, text) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => readFileSync(path).includes(text));
}

/** Stops one of a test node's processes with all its children. Returns the function that lets them go on. */
export function freeze(pid) {
  const family = (parent) => [
    parent,
    ...(readFileSync(`/proc/${parent}/task/${parent}/children`, 'utf8').match(/\d+/g) ?? [])
      .map(Number)
      .flatMap(family),
  ];
  const pids = family(pid);
  for (const each of pids) process.kill(each, 'SIGSTOP');
  return () => pids.forEach((each) => process.kill(each, 'SIGCONT'));
}
