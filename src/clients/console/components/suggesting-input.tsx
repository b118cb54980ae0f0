import type { JSX } from 'preact';
import { useId, useState } from 'preact/hooks';
import { call } from '../lib/rpc.ts';

const namesOf = (items: { name: string }[]): string[] => items.map(({ name }) => name);

/** By the name that the catalog gives an input. */
const KNOWN = {
  agent: async () => namesOf((await call('agents.list', {})).agents),
  peer: async () => namesOf((await call('peers.list', {})).peers),
  tool: async () => namesOf((await call('tools.list', {})).tools),
  trigger: async () => namesOf((await call('triggers.list', {})).triggers),
  workspace: async () => (await call('workspaces.list', {})).workspaces.map(({ path }) => path),
};

export const isSuggested = (name: string): name is keyof typeof KNOWN => Object.hasOwn(KNOWN, name);

/** Offers the names that the node knows, and takes any other. */
export function SuggestingInput({
  name,
  required,
}: {
  name: keyof typeof KNOWN;
  required: boolean;
}): JSX.Element {
  const list = useId();
  const [choices, setChoices] = useState<string[]>([]);
  const load = (): void => void KNOWN[name]().then(setChoices, () => {});
  return (
    <>
      <input
        name={name}
        required={required}
        list={list}
        autocomplete="off"
        autocapitalize="off"
        onPointerEnter={load}
        onFocus={load}
      />
      <datalist id={list}>
        {choices.map((choice) => (
          <option key={choice} value={choice} />
        ))}
      </datalist>
    </>
  );
}
