import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { NuncioError } from '../../../protocol/errors.ts';
import { announceChange } from '../lib/rpc.ts';
import { Dialog, Button } from './layout.tsx';
import { Problem } from './problem.tsx';

interface Progress {
  isBusy: boolean;
  error?: NuncioError | undefined;
}

export function useAction(): Progress & { run: (work: () => Promise<unknown>) => void } {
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
