import type { JSX } from 'preact';
import { useId, useState } from 'preact/hooks';
import { kindInWords } from '../../../policy/explain.ts';
import type { Arguments, MethodName, Output } from '../../../protocol/catalog/catalog.ts';
import { call, useCall } from '../lib/rpc.ts';
import { Form, optionsOf } from './actions.tsx';
import { Problem } from './layout.tsx';
import { sentenceCase } from './text.tsx';

const namesOf = (items: { name: string }[]): string[] => items.map(({ name }) => name);

/** By the name that the catalog gives an input. */
const KNOWN = {
  agent: async () => namesOf((await call('agents.list', {})).agents),
  peer: async () => namesOf((await call('peers.list', {})).peers),
  tool: async () => namesOf((await call('tools.list', {})).tools),
  trigger: async () => namesOf((await call('triggers.list', {})).triggers),
  workspace: async () => (await call('workspaces.list', {})).workspaces.map(({ path }) => path),
};

const isSuggested = (name: string): name is keyof typeof KNOWN => Object.hasOwn(KNOWN, name);

/** Offers the names that the node knows, and takes any other. */
function SuggestingInput({ name, required }: { name: keyof typeof KNOWN; required: boolean }): JSX.Element {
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

interface Parameter {
  name: string;
  required: boolean;
  schema: { type?: string; enum?: string[]; description?: string; default?: unknown; maxLength?: number };
}

interface Described {
  name: string;
  params: Parameter[];
  'x-secrets'?: string[];
}

const LONG_TEXT = 5000;

function Control({ name, required, schema, isSecret }: Parameter & { isSecret: boolean }): JSX.Element {
  const common = {
    name,
    required,
    placeholder: schema.default === undefined ? undefined : JSON.stringify(schema.default),
  };
  if (schema.type === 'boolean') return <input type="checkbox" name={name} />;
  if (schema.enum) {
    return (
      <select name={name} required={required}>
        {optionsOf(['', ...schema.enum].map((choice) => [choice, kindInWords(choice)]))}
      </select>
    );
  }
  if (isSecret) return <input type="password" autocomplete="off" {...common} />;
  if (isSuggested(name)) return <SuggestingInput name={name} required={required} />;
  if ((schema.maxLength ?? 0) > LONG_TEXT) return <textarea rows={3} {...common} />;
  return schema.type === 'integer' || schema.type === 'number' ? (
    <input type="number" {...common} />
  ) : (
    <input type="text" autocapitalize="off" {...common} />
  );
}

function valueOf({ type }: Parameter['schema'], text: string): unknown {
  if (type === 'array') return text.split(',').map((each) => each.trim());
  return type === 'boolean' || (type === 'integer' || type === 'number' ? Number(text) : text);
}

interface Props<Name extends MethodName> {
  method: Name;
  submit: string;
  /** Inputs that the page already knows. */
  fixed?: Partial<Arguments<Name>>;
  /** In place of calling the method. */
  onSubmit?: (input: Arguments<Name>, form: HTMLFormElement) => Promise<unknown>;
  /** After the call, in place of emptying the form. */
  onDone?: (output: Output<Name>) => void;
}

/** A form made from the method's entry in the catalog. */
export function MethodForm<Name extends MethodName>({
  method,
  submit,
  fixed = {},
  onDone,
  onSubmit = (input, form) => call(method, input).then(onDone ?? (() => form.reset())),
}: Props<Name>): JSX.Element {
  const { data, error } = useCall('rpc.discover', {}, { isLive: false });
  const described = (data?.['methods'] as Described[] | undefined)?.find(({ name }) => name === method);
  if (!described) return <Problem error={error} />;
  const parameters = described.params.filter(({ name }) => !(name in fixed));
  const send = (values: Record<string, string>, form: HTMLFormElement): Promise<unknown> => {
    const given = parameters.flatMap(({ name, schema }) =>
      values[name] ? [[name, valueOf(schema, values[name])]] : [],
    );
    return onSubmit({ ...Object.fromEntries(given), ...fixed } as Arguments<Name>, form);
  };
  return (
    <Form submit={submit} onSubmit={send}>
      <div class="fields">
        {parameters.map((parameter) => (
          <label class="field" key={parameter.name}>
            <span>
              {sentenceCase(parameter.name)} {!parameter.required && <small>optional</small>}
            </span>
            <Control {...parameter} isSecret={described['x-secrets']?.includes(parameter.name) ?? false} />
            {parameter.schema.description && <small>{parameter.schema.description}</small>}
          </label>
        ))}
      </div>
    </Form>
  );
}
