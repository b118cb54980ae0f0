import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Arguments, MethodName, Output } from '../../../protocol/catalog/catalog.ts';
import { invalidInput, NuncioError } from '../../../protocol/errors.ts';
import { unlessFailing } from '../../../system/unless-failing.ts';
import { call } from '../lib/rpc.ts';
import { useAction } from './actions.tsx';
import { type Field, LabelledField, useFieldsOf } from './fields.tsx';
import { Problem } from './problem.tsx';

type Fields = Record<string, Field>;
type Texts = Record<string, string>;
type Input<Name> = Name extends MethodName ? Arguments<Name> : Texts;
/** Or a function of what has been typed so far. */
type Live<Value> = Value | ((typed: Texts) => Value);

interface Props<Name extends MethodName | undefined> {
  /** Its entry in the catalog gives the fields, and submitting calls it. */
  method?: Name;
  /** Shows only these, in this order. What is said here goes over what the catalog says. */
  fields?: Live<Fields>;
  /** Inputs that the page already knows. */
  fixed?: Partial<Input<Name>>;
  submit: Live<string>;
  /** In place of calling the method. */
  onSubmit?: (input: Input<Name>) => Promise<unknown>;
  /** After the call, in place of emptying the form. */
  onDone?: (output: Name extends MethodName ? Output<Name> : never) => void;
  isInline?: boolean;
  /** Between the fields and the button. A function gets the input as it stands. */
  children?: ComponentChildren | ((input: Input<Name>) => ComponentChildren);
}

function textOf({ initial, type }: Field): string {
  if (initial === undefined || initial === null || (initial === false && type === 'checkbox')) return '';
  if (type === 'list') return (initial as string[]).join('\n');
  return typeof initial === 'string' && type !== 'json' ? initial : JSON.stringify(initial, null, 2);
}

/** Undefined leaves it out. A field that had a value and was emptied says so. */
function valueOf(field: Field, text: string): unknown {
  if (text === '' && textOf(field) === '') return undefined;
  if (field.type === 'checkbox') return text !== '';
  if (field.type === 'list') return text.split('\n').flatMap((line) => line.trim() || []);
  if (field.type === 'json') return unlessFailing(() => JSON.parse(text) as unknown);
  if (field.type === 'number') return text.trim() ? Number(text) : undefined;
  return field.type === 'password' || field.type === 'long' ? text : text.trim();
}

function check(name: string, field: Field, text: string): void {
  if (field.isRequired && !text.trim())
    throw invalidInput(`${name}: ${field.choices ? 'choose one' : 'fill this in'}`);
  if (field.type === 'json' && text && valueOf(field, text) === undefined)
    throw invalidInput(`${name}: write this as JSON, such as {"colour": "green"}`);
}

/** An error belongs to the field that it names, or whose text it quotes. */
function placed(error: NuncioError | undefined, texts: Texts): [string | undefined, NuncioError | undefined] {
  const [, named = '', rest = ''] = /^(\w+)[\w.]*: (.+?)\.?$/s.exec(error?.message ?? '') ?? [];
  // A setting's value is refused under the setting's name.
  const name =
    named && error?.code === 'invalid-input' && Object.keys(texts).join() === 'value' ? 'value' : named;
  if (!error || !Object.hasOwn(texts, name))
    return [
      Object.keys(texts).find((each) => texts[each]!.length > 2 && error?.message.includes(texts[each]!)),
      error,
    ];
  const sentence = `${rest.replace(/^must\b/, 'This must').replace(/^./, (letter) => letter.toUpperCase())}.`;
  return [name, new NuncioError(error.code, sentence, error.hint)];
}

/** The console's one form. */
export function Form<Name extends MethodName | undefined = undefined>(
  props: Props<Name>,
): JSX.Element | null {
  const { method, fixed = {}, onSubmit, onDone, isInline, children } = props;
  const described = useFieldsOf(method);
  const [typed, setTyped] = useState<Texts>({});
  const { isBusy, error, run } = useAction();
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus(), [error]);
  if (!described) return null;

  const now = <Value,>(live: Live<Value>): Value => (live instanceof Function ? live(typed) : live);
  const fields = Object.entries(now(props.fields) ?? described)
    .filter(([name]) => !(name in fixed))
    .map(([name, field]) => [name, { ...described[name], ...field }] as const);
  const texts = Object.fromEntries(fields.map(([name, field]) => [name, typed[name] ?? textOf(field)]));
  const values = fields.map(([name, field]) => [name, valueOf(field, texts[name]!)]);
  const input = {
    ...Object.fromEntries(values.filter(([, value]) => value !== undefined)),
    ...fixed,
  } as Input<Name>;
  const send = async (): Promise<unknown> => {
    for (const [name, field] of fields) check(name, field, texts[name]!);
    if (onSubmit) return onSubmit(input);
    const output = await call(method!, input as never);
    return onDone ? onDone(output as never) : setTyped({});
  };
  const [faulty, fault] = placed(error, texts);
  const shown = fields.map(([name, field]) => (
    <LabelledField
      key={name}
      {...field}
      name={name}
      text={texts[name]!}
      onText={(text) => setTyped((before) => ({ ...before, [name]: text }))}
      error={name === faulty ? fault : undefined}
    />
  ));
  const onSend = (event: Event): void => {
    event.preventDefault();
    run(send);
  };
  return (
    <form ref={form} class={isInline ? 'row inline' : 'stack'} noValidate onSubmit={onSend}>
      {isInline ? shown : <div class="fields">{shown}</div>}
      {children instanceof Function ? children(input) : children}
      <div class="row">
        <button type="submit" class="primary" aria-busy={isBusy}>
          {now(props.submit)}
        </button>
      </div>
      {!faulty && <Problem error={error} />}
    </form>
  );
}
