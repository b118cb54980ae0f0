import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import type { Manifest } from '../../../protocol/tools.ts';
import { type Field, fieldOf, type Schema } from '../components/fields.tsx';
import { Form } from '../components/form.tsx';
import { Quote, Text } from '../components/text.tsx';
import { call } from '../lib/rpc.ts';

type Property = Schema & { items?: Schema };

const SIMPLE = ['string', 'number', 'integer', 'boolean'];
const FLAT = ['$schema', 'type', 'title', 'description', 'properties', 'required', 'additionalProperties'];

function fieldFor({ enum: choices, ...property }: Property, isRequired: boolean): Field {
  const { type = '', items } = property;
  if (choices?.every((choice) => typeof choice === 'string'))
    return { ...fieldOf(property, isRequired), type: 'text', choices };
  if (SIMPLE.includes(type) || (type === 'array' && items?.type === 'string'))
    return fieldOf(property, isRequired && type !== 'boolean');
  return { ...fieldOf(property, isRequired), type: 'json', placeholder: 'As JSON' };
}

/** Nothing where the input is more than a list of plainly named fields. */
function fieldsOf(schema: Manifest['input'], required: string[]): Record<string, Field> | undefined {
  const properties = Object.entries((schema['properties'] ?? {}) as Record<string, Property>);
  const isSimple =
    properties.length > 0 &&
    Object.keys(schema).every((keyword) => FLAT.includes(keyword)) &&
    properties.every(([name]) => /^\w+$/.test(name) && !(name in {})) &&
    required.every((name) => properties.some(([each]) => each === name));
  if (!isSimple) return undefined;
  return Object.fromEntries(
    properties.map(([name, each]) => [name, fieldFor(each, required.includes(name))]),
  );
}

function Returned({ outcome, output, sources }: Output<'task'>): JSX.Element {
  if (outcome !== 'answered') return <p>It did not run: it has been disabled, changed or removed.</p>;
  const text = typeof output === 'string' ? output : JSON.stringify(output ?? null, null, 2);
  const isNothing = typeof output === 'string' ? output.trim() === '' : ['null', '[]', '{}'].includes(text);
  const paths = [...new Set(sources.map(({ path }) => path))];
  return (
    <>
      {isNothing ? <p>It ran, and returned nothing.</p> : <Quote isCode>{text}</Quote>}
      {paths.length > 0 && (
        <p class="muted">
          It was given passages of <Text>{paths.join(', ')}</Text>.
        </p>
      )}
    </>
  );
}

export function Trial({ manifest: { name: tool, input: schema } }: { manifest: Manifest }): JSX.Element {
  const [result, setResult] = useState<Output<'task'>>();
  const required = (schema['required'] ?? []) as string[];
  const fields = fieldsOf(schema, required);
  const atItsField = ({ code, message, hint }: NuncioError): never => {
    const [, name = '', rest] = /^The input does not fit the tool\. (\w+): (.+)/s.exec(message) ?? [];
    throw new NuncioError(code, fields && Object.hasOwn(fields, name) ? `${name}: ${rest}` : message, hint);
  };
  const run = async (typed: Record<string, unknown>): Promise<void> => {
    setResult(undefined);
    const unticked = required.flatMap((name) => (fields?.[name]?.type === 'checkbox' ? [[name, false]] : []));
    const input = fields ? { ...Object.fromEntries(unticked), ...typed } : (typed['input'] ?? {});
    setResult(await call('task', { peer: 'self', tool, input }).catch(atItsField));
  };
  return (
    <>
      <Form
        submit="Try it"
        fields={fields ?? { input: { label: 'Input, as JSON', type: 'json', initial: {} } }}
        onSubmit={run}
      />
      <div role="status" class="stack">
        {result && <Returned {...result} />}
      </div>
    </>
  );
}
