import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { ruleInWords } from '../../../policy/rule-words.ts';
import type { CardView } from '../../../protocol/cards.ts';
import type { Arguments } from '../../../protocol/catalog/catalog.ts';
import { LIMITS } from '../../../protocol/limits.ts';
import {
  checkRepeated,
  NEW_PASSPHRASE,
  ownerKeyFrom,
  PRESENT_PASSPHRASE,
  SECRET,
} from '../auth/credentials.ts';
import { useCall, useKept } from '../lib/rpc.ts';
import { Action } from './actions.tsx';
import { Form } from './form.tsx';
import { Dialog } from './layout.tsx';
import { Quote } from './text.tsx';

const DURATIONS = { 'For an hour': '1h', 'For a day': '1d', 'For a week': '7d', Always: '' };

/** The owner's words as the node would redact them. It is there from the start, so that no button moves. */
function WillBeSent({
  text = '',
  isNote = false,
}: {
  text: string | undefined;
  isNote?: boolean;
}): JSX.Element {
  const { sent } =
    useKept(useCall('inbox.redact', text ? { text, isNote } : undefined, { isLive: false }).data) ?? {};
  return (
    <div class="shown">
      <h4>What will be sent</h4>
      <Quote>{(text && sent) || '…'}</Quote>
    </div>
  );
}

interface Props {
  card: CardView;
  approve: (more?: Partial<Arguments<'approve'>>) => Promise<void>;
  deny: () => Promise<void>;
}

/** No form holds these buttons, so Enter in some field can never press one. */
export function CardAnswers({ card, approve, deny }: Props): JSX.Element {
  const [dialog, setDialog] = useState<'rule' | 'secrets' | 'deny'>();
  const { id, kind, always, needs, needsPassphrase } = card;
  const close = (): void => setDialog(undefined);
  const approveWith = async ({ yours, again, ...secrets }: Record<string, string>): Promise<void> => {
    checkRepeated(secrets['passphrase'], again);
    await approve({ secrets, ...(yours && { ownerKey: await ownerKeyFrom(yours) }) });
  };
  const rules = always.map((rule) =>
    ruleInWords(rule, (subject) => (subject === card.asker ? card.askerName : subject)),
  );

  // Denying a notice clears it just as well, and needs no passkey.
  if (kind === 'notice') return <Action onAct={deny}>Dismiss</Action>;
  return (
    <>
      {kind === 'question' ? (
        <Form
          submit="Send the answer"
          onSubmit={({ answer }) => approve({ answer: answer?.trim() })}
          fields={{
            answer: {
              label: 'Your answer',
              type: 'long',
              isRequired: true,
              maxLength: LIMITS.wholeCharacters,
            },
          }}
        >
          {({ answer }) => <WillBeSent text={answer?.trim()} />}
        </Form>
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
      <Action tone="danger" onAct={deny}>
        Deny
      </Action>
      {kind !== 'knock' && card.asker !== 'node' && (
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
              ...(needsPassphrase && PRESENT_PASSPHRASE),
              ...Object.fromEntries(needs.map((name) => [name, SECRET])),
              ...(needs.includes('passphrase') && NEW_PASSPHRASE),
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
            fields={{
              note: {
                type: 'long',
                autofocus: true,
                label: 'Note, which the asker gets to read',
                maxLength: LIMITS.summaryCharacters,
              },
            }}
          >
            {({ note }) => <WillBeSent text={note} isNote />}
          </Form>
        </Dialog>
      )}
    </>
  );
}
