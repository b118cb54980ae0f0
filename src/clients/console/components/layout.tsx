import type { ComponentChildren, ComponentProps, JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { NuncioError } from '../../../protocol/errors.ts';
import { Problem } from './problem.tsx';
import { Text } from './text.tsx';

interface Titled {
  title: string;
  /** One line under the title. */
  lead?: ComponentChildren;
  actions?: ComponentChildren;
  /** Shown above the rest. */
  error?: NuncioError | undefined;
  children?: ComponentChildren;
}

export function Page({ title, lead, actions, error, children }: Titled): JSX.Element {
  return (
    <>
      <header class="heading">
        <div>
          <h1>{title}</h1>
          {lead && <p class="muted">{lead}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      <Problem error={error} />
      {children}
    </>
  );
}

export function Section({ title, lead, actions, error, children }: Titled): JSX.Element {
  return (
    <section class="panel stack">
      <header class="heading">
        <div>
          <h2>
            <Text>{title}</Text>
          </h2>
          {lead && <p class="muted">{lead}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      <Problem error={error} />
      {children}
    </section>
  );
}

/** It submits no form. */
export const Button = (props: ComponentProps<'button'>): JSX.Element => <button type="button" {...props} />;

/** In place of an empty table: what to do next. */
export function Empty({ children }: { children: ComponentChildren }): JSX.Element {
  return <div class="empty">{children}</div>;
}

interface TableProps<Row> {
  rows: Row[];
  columns: Record<string, (row: Row) => ComponentChildren>;
}

/** On a narrow screen each row becomes a block, with its column's name beside each cell. */
export function Table<Row>({ rows, columns }: TableProps<Row>): JSX.Element | null {
  if (rows.length === 0) return null;
  return (
    <table class="table">
      <thead>
        <tr>
          {Object.keys(columns).map((name) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={(row as { id?: string }).id ?? index}>
            {Object.entries(columns).map(([name, cell]) => (
              <td key={name} data-label={name}>
                <div>{cell(row)}</div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

type DialogProps = Pick<Titled, 'title' | 'error' | 'children'> & { onClose: () => void };

/** Open for as long as it is rendered. */
export function Dialog({ title, error, onClose, children }: DialogProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} onClose={onClose} aria-label={title}>
      <div class="stack">
        <header class="heading">
          <h2>
            <Text>{title}</Text>
          </h2>
          <Button onClick={() => dialog.current?.close()}>Close</Button>
        </header>
        <Problem error={error} />
        {children}
      </div>
    </dialog>
  );
}

interface OpenerProps {
  label: string;
  title?: string;
  isPrimary?: boolean;
  children: (close: () => void) => ComponentChildren;
}

/** A button, and the dialog that it opens. */
export function Opener({ label, title = label, isPrimary, children }: OpenerProps): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  return (
    <>
      <Button class={isPrimary ? 'primary' : undefined} onClick={() => setOpen(true)}>
        {label}
      </Button>
      {isOpen && (
        <Dialog title={title} onClose={close}>
          {children(close)}
        </Dialog>
      )}
    </>
  );
}
