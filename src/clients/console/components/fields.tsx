import { createContext, type JSX } from 'preact';
import { useContext, useId, useState } from 'preact/hooks';
import type { MethodName } from '../../../protocol/catalog/catalog.ts';
import type { NuncioError } from '../../../protocol/errors.ts';
import { visible } from '../../../protocol/visible.ts';
import { inWords } from '../../../protocol/words.ts';
import { call } from '../lib/rpc.ts';
import { Problem } from './problem.tsx';
import { sentenceCase } from './text.tsx';

export type Choice = string | [value: string, label: string];

export interface Field {
  label?: string;
  help?: string;
  isRequired?: boolean;
  initial?: unknown;
  choices?: Choice[];
  /** A `list` has one item on each line. */
  type?: 'text' | 'long' | 'list' | 'json' | 'number' | 'checkbox' | 'password' | 'date';
  placeholder?: string;
  autocomplete?: string;
  autofocus?: boolean;
  maxLength?: number;
}

export interface Schema {
  type?: string;
  enum?: string[];
  description?: string;
  default?: unknown;
  maxLength?: number;
}

interface Described {
  name: string;
  params: { name: string; required: boolean; schema: Schema }[];
  'x-secrets'?: string[];
}

const LONG_TEXT = 1000;
const TYPES: Record<string, Field['type']> = {
  array: 'list',
  boolean: 'checkbox',
  integer: 'number',
  number: 'number',
  object: 'json',
};

export function fieldOf(schema: Schema, isRequired = false, isSecret = false): Field {
  const text = (schema.maxLength ?? 0) > LONG_TEXT ? 'long' : 'text';
  return {
    isRequired,
    type: isSecret ? 'password' : (TYPES[schema.type ?? ''] ?? text),
    initial: schema.default,
    ...(schema.description && { help: schema.description }),
    ...(schema.enum && { choices: schema.enum.map((choice) => [choice, inWords(choice)]) }),
  };
}

/** The methods of `rpc.discover`, loaded once, so that a dialog's form takes the first key that is pressed. */
export const Catalog = createContext<unknown>(undefined);

/** A method's inputs, as the node's catalog describes them. Undefined until that has loaded. */
export function useFieldsOf(method: MethodName | undefined): Record<string, Field> | undefined {
  const described = (useContext(Catalog) as Described[] | undefined)?.find(({ name }) => name === method);
  if (!described) return method ? undefined : {};
  const { params, 'x-secrets': secrets = [] } = described;
  return Object.fromEntries(
    params.map(({ name, required, schema }) => [name, fieldOf(schema, required, secrets.includes(name))]),
  );
}

/** For a `select` or a `datalist`. */
export const optionsOf = (choices: Choice[]): JSX.Element[] =>
  choices.map((choice) => {
    const [value, label] = typeof choice === 'string' ? [choice, choice] : choice;
    return (
      <option key={value} value={value}>
        {visible(label)}
      </option>
    );
  });

const namesOf = (items: { name: string }[]): string[] => items.map(({ name }) => name);

/** What the node knows, by the name that the catalog gives an input. Any other value is taken too. */
const SUGGESTIONS: Record<string, () => Promise<string[]>> = {
  agent: async () => namesOf((await call('agents.list', {})).agents),
  peer: async () => namesOf((await call('peers.list', {})).peers),
  tool: async () => namesOf((await call('tools.list', {})).tools),
  trigger: async () => namesOf((await call('triggers.list', {})).triggers),
  workspace: async () => (await call('workspaces.list', {})).workspaces.map(({ path }) => path),
};

interface Props extends Field {
  name: string;
  /** As it is typed. A ticked box has some, and an empty one none. */
  text: string;
  onText: (text: string) => void;
  error: NuncioError | undefined;
}

function Control({
  id,
  name,
  text,
  onText,
  error,
  type,
  choices,
  ...field
}: Props & { id: string }): JSX.Element {
  const [suggested, setSuggested] = useState<string[]>([]);
  const common = {
    id,
    name,
    value: text,
    required: field.isRequired,
    autofocus: field.autofocus,
    'aria-invalid': Boolean(error),
    'aria-describedby': `${id}-more`,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onText(currentTarget.value),
  };
  if (choices)
    return <select {...common}>{optionsOf(field.initial === undefined ? ['', ...choices] : choices)}</select>;
  if (type === 'checkbox')
    return (
      <input {...common} type="checkbox" checked={text !== ''} onInput={() => onText(text ? '' : 'true')} />
    );
  const { placeholder, maxLength, autocomplete = 'off' } = field;
  const typed = {
    ...common,
    placeholder,
    maxLength,
    autocomplete,
    dir: 'auto',
    autocapitalize: 'off',
  } as const;
  if (type === 'long' || type === 'list' || type === 'json') return <textarea rows={3} {...typed} />;
  if (type === 'password') return <input {...typed} type="password" />;
  if (type === 'date') return <input {...typed} type="date" />;
  if (!SUGGESTIONS[name]) return <input {...typed} type="text" />;
  const suggest = (): void => void SUGGESTIONS[name]!().then(setSuggested, () => {});
  return (
    <>
      <input {...typed} type="text" list={`${id}-known`} onPointerEnter={suggest} onFocus={suggest} />
      <datalist id={`${id}-known`}>{optionsOf(suggested)}</datalist>
    </>
  );
}

export function LabelledField(props: Props): JSX.Element {
  const id = useId();
  const { name, label = sentenceCase(name), help, type, isRequired, initial, error } = props;
  const isOptional = !isRequired && initial === undefined && type !== 'checkbox';
  return (
    <div class={`field ${type ?? 'text'}`}>
      <span>
        <label for={id}>{label}</label> {isOptional && <small>optional</small>}
      </span>
      <Control id={id} {...props} />
      <div id={`${id}-more`} class="more">
        <Problem error={error} />
        {help && <small>{help}</small>} {type === 'list' && <small>One on each line.</small>}
      </div>
    </div>
  );
}
