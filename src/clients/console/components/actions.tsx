import type { ComponentChildren, ComponentProps, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { NuncioError } from '../../../protocol/errors.ts';
import { visible } from '../../../protocol/visible.ts';
import { announceChange } from '../lib/rpc.ts';
import { Dialog, Problem, Button } from './layout.tsx';

interface Progress {
  isBusy: boolean;
  error?: NuncioError | undefined;
}

function useAction(): Progress & { run: (work: () => Promise<unknown>) => void } {
  const [state, setState] = useState<Progress>({ isBusy: false });
  const finish = (error?: NuncioError): void => {
    setState({ isBusy: false, error });
    announceChange();
  };
  const run = (work: () => Promise<unknown>): void => {
    if (state.isBusy) return;
    setState({ isBusy: true });
    work().then(() => finish(), finish);
  };
  return { ...state, run };
}

interface ActionProps {
  onAct: () => Promise<unknown>;
  tone?: 'primary' | 'danger';
  /** Shown in a dialog first. */
  confirm?: ComponentChildren;
  children: string;
}

/** A button that calls the node, and shows what went wrong beside itself. */
export function Action({ onAct, tone, confirm, children }: ActionProps): JSX.Element {
  const { isBusy, error, run } = useAction();
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <Button class={tone} aria-busy={isBusy} onClick={() => (confirm ? setAsking(true) : run(onAct))}>
        {children}
      </Button>
      <Problem error={error} />
      {isAsking && (
        <Dialog title={children} onClose={() => setAsking(false)}>
          <div>{confirm}</div>
          <div class="row">
            <Action tone={tone ?? 'primary'} onAct={() => onAct().then(() => setAsking(false))}>
              {children}
            </Action>
          </div>
        </Dialog>
      )}
    </>
  );
}

/** A browser has a clipboard only for HTTPS and loopback. */
export function Copy({ text, children }: { text: string; children: string }): JSX.Element | null {
  const [isCopied, setCopied] = useState(false);
  if (!isSecureContext) return null;
  return (
    <Action tone="primary" onAct={() => navigator.clipboard.writeText(text).then(() => setCopied(true))}>
      {isCopied ? 'Copied' : children}
    </Action>
  );
}

interface FormProps {
  submit: string;
  /** Gets the named fields. */
  onSubmit: (values: Record<string, string>, form: HTMLFormElement) => Promise<unknown>;
  isInline?: boolean;
  children: ComponentChildren;
}

export function Form({ submit, onSubmit, isInline = false, children }: FormProps): JSX.Element {
  const { isBusy, error, run } = useAction();
  const send = (event: SubmitEvent): void => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    run(() => onSubmit(Object.fromEntries(new FormData(form)) as Record<string, string>, form));
  };
  return (
    <form class={isInline ? 'row inline' : 'stack'} onSubmit={send}>
      {children}
      <div class="row">
        <button type="submit" class="primary" aria-busy={isBusy}>
          {submit}
        </button>
      </div>
      <Problem error={error} />
    </form>
  );
}

export function Field({ label, ...input }: { label: string } & ComponentProps<'input'>): JSX.Element {
  return (
    <label class="field">
      {label}
      <input {...input} />
    </label>
  );
}

/** For a `select` or a `datalist`. */
export const optionsOf = (choices: (string | [value: string, label: string])[]): JSX.Element[] =>
  choices.map((choice) => {
    const [value, label] = typeof choice === 'string' ? [choice, choice] : choice;
    return (
      <option key={value} value={value}>
        {visible(label)}
      </option>
    );
  });
