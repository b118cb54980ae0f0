import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { describeRule } from '../../../policy/explain.ts';
import type { CardView } from '../../../protocol/cards.ts';
import type { Arguments, Output } from '../../../protocol/catalog/catalog.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { LIMITS } from '../../../protocol/limits.ts';
import { ownerKeyFrom } from '../auth/credentials.ts';
import { call } from '../lib/rpc.ts';
import { Action } from './actions.tsx';
import { Dialog } from './layout.tsx';
import { Quote } from './text.tsx';
import { Form } from './form.tsx';

const SECRET = { type: 'password', isRequired: true } as const;
const DURATIONS = { 'For an hour': '1h', 'For a day': '1d', 'For a week': '7d', Always: '' };

function TypedAnswer({ onSend }: { onSend: (answer: string) => Promise<void> }): JSX.Element {
  const [answer, setAnswer] = useState('');
  const send = async (): Promise<void> => {
    if (!answer.trim()) throw new NuncioError('invalid-input', 'Type your answer first.');
    await onSend(answer);
  };
  return (
    <>
      <label class="field">
        Your answer
        <textarea
          rows={3}
          dir="auto"
          maxLength={LIMITS.wholeCharacters}
          value={answer}
          onInput={(event) => setAnswer(event.currentTarget.value)}
        />
      </label>
      <Action tone="primary" onAct={send}>
        Send the answer
      </Action>
    </>
  );
}

/** With what the owner typed, which a card keeps only redacted. */
export type Approved = Output<'approve'> & { typed: string | undefined };

/** No form holds these buttons, so Enter in some field can never press one. */
export function CardAnswers({
  card,
  onApproved,
}: {
  card: CardView;
  onApproved: (approved: Approved) => void;
}): JSX.Element {
  const [dialog, setDialog] = useState<'rule' | 'secrets' | 'deny'>();
  const { id, kind, always, needs, needsPassphrase } = card;
  const close = (): void => setDialog(undefined);
  const approve = (more?: Partial<Arguments<'approve'>>): Promise<void> =>
    call('approve', { id, ...more }).then((approved) => onApproved({ ...approved, typed: more?.answer }));
  const approveWith = async ({ yours, again, ...secrets }: Record<string, string>): Promise<void> => {
    if (again !== secrets['passphrase'])
      throw new NuncioError('invalid-input', 'again: the two new passphrases differ');
    await approve({ secrets, ...(yours && { ownerKey: await ownerKeyFrom(yours) }) });
  };
  const rules = always.map((rule) =>
    describeRule(
      rule,
      rule.subject === 'agent'
        ? 'agents'
        : rule.subject === card.asker
          ? card.askerName
          : (rule.subject ?? ''),
    ),
  );

  // Denying a notice clears it just as well, and needs no passkey.
  if (kind === 'notice') return <Action onAct={() => call('deny', { id })}>Dismiss</Action>;
  return (
    <>
      {kind === 'question' ? (
        <TypedAnswer onSend={(answer) => approve({ answer })} />
      ) : needs.length > 0 || needsPassphrase ? (
        <button type="button" class="primary" onClick={() => setDialog('secrets')}>
          Approve…
        </button>
      ) : (
        <Action tone="primary" onAct={approve}>
          {kind === 'host' || kind === 'port' ? 'Approve for this run' : 'Approve once'}
        </Action>
      )}
      {card.offersAllowance && (
        <Action onAct={() => approve({ allowance: true })}>Grant another allowance</Action>
      )}
      {always.length > 0 && (
        <button type="button" onClick={() => setDialog('rule')}>
          Allow for longer…
        </button>
      )}
      <Action tone="danger" onAct={() => call('deny', { id })}>
        Deny
      </Action>
      {kind !== 'knock' && (
        <button type="button" onClick={() => setDialog('deny')}>
          Deny with a note…
        </button>
      )}
      {dialog === 'rule' && (
        <Dialog title="Approve, and add this rule" onClose={close}>
          <Quote isCode>{rules.join('\n')}</Quote>
          <div class="row">
            {Object.entries(DURATIONS).map(([label, duration]) => (
              <Action key={label} onAct={() => approve(duration ? { for: duration } : { always: true })}>
                {label}
              </Action>
            ))}
          </div>
        </Dialog>
      )}
      {dialog === 'secrets' && (
        <Dialog
          title={
            needs.length > 0
              ? "The agent's secret was dropped. Give your own."
              : 'This needs your passphrase.'
          }
          onClose={close}
        >
          <Form
            submit="Approve once"
            onSubmit={approveWith}
            fields={{
              ...(needsPassphrase && {
                yours: { ...SECRET, label: 'Your present passphrase', autocomplete: 'current-password' },
              }),
              ...Object.fromEntries(needs.map((name) => [name, SECRET])),
              ...(needs.includes('passphrase') && {
                passphrase: { ...SECRET, label: 'New passphrase' },
                again: { ...SECRET, label: 'Once more' },
              }),
            }}
          />
        </Dialog>
      )}
      {dialog === 'deny' && (
        <Dialog title="Deny with a note" onClose={close}>
          <Form
            method="deny"
            submit="Deny"
            fixed={{ id }}
            fields={{ note: { type: 'long', autofocus: true, label: 'Note, which the asker gets to read' } }}
          />
        </Dialog>
      )}
    </>
  );
}
