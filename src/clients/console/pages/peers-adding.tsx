import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { Action, Form } from '../components/actions.tsx';
import { MethodForm } from '../components/method-form.tsx';
import { QrCode, count, Text, When } from '../components/text.tsx';
import { call } from '../lib/rpc.ts';

type Granted = 'friend' | 'trusted' | 'device';

function LevelField(): JSX.Element {
  return (
    <label class="field">
      Level that you grant
      <select name="level">
        <option value="friend">Friend</option>
        <option value="trusted">Trusted</option>
        <option value="device">Another device of mine</option>
      </select>
    </label>
  );
}

function Sharing({ level, documents }: { level: string; documents: number }): JSX.Element {
  return (
    <p class={`callout ${documents > 0 ? 'plain' : 'warn'}`}>
      A {level === 'friend' ? level : `${level} peer`} can draw answers from {count(documents, 'document')}.{' '}
      <a href="#/vault">{documents > 0 ? 'See the vault' : 'Label a folder to share it'}</a>.
    </p>
  );
}

function CheckCode({ code }: { code: string }): JSX.Element {
  return (
    <p>
      The check code is <code>{code}</code>. Its owner should see the same.
    </p>
  );
}

function Unreachable(): JSX.Element {
  return (
    <div class="callout warn">
      None of this invite's addresses can be reached from outside your network. For a friend elsewhere, use a
      reachable friend as a relay (<code>nuncio relay use PEER</code>), or set <code>network.announce</code>{' '}
      or <code>network.upnp</code> in <a href="#/settings">Settings</a>. Then make a new invite.
    </div>
  );
}

export function Invite(): JSX.Element {
  const [made, setMade] = useState<Output<'invite'>>();
  if (!made) {
    return (
      <Form
        submit="Make the invite"
        onSubmit={({ level }) => call('invite', { level: level as Granted }).then(setMade)}
      >
        <LevelField />
      </Form>
    );
  }
  return <MadeInvite made={made} />;
}

export function MadeInvite({ made }: { made: Output<'invite'> }): JSX.Element {
  const [isCopied, setCopied] = useState(false);
  return (
    <>
      <p role="status">
        Send this to one person, privately. It works once, and ends <When time={made.expires} />.
      </p>
      <div class="invite">
        {/* Capitals make a smaller code, and an invite is read in either case. */}
        <QrCode text={made.invite.toUpperCase()} label="The invite as a QR code" />
        <div class="stack">
          <textarea readOnly rows={7} aria-label="The invite" value={made.invite} />
          {isSecureContext && (
            <Action
              tone="primary"
              onAct={() => navigator.clipboard.writeText(made.invite).then(() => setCopied(true))}
            >
              {isCopied ? 'Copied' : 'Copy'}
            </Action>
          )}
        </div>
      </div>
      <Sharing level={made.level} documents={made.visibleDocuments} />
      {!made.hasPublicAddress && <Unreachable />}
    </>
  );
}

export function Join(): JSX.Element {
  const [joined, setJoined] = useState<Output<'join'>>();
  if (!joined) {
    return (
      <Form
        submit="Join"
        onSubmit={({ invite = '', level }) =>
          call('join', { invite, level: level as Granted }).then(setJoined)
        }
      >
        <label class="field">
          The invite that you were sent
          <textarea name="invite" rows={4} required spellcheck={false} placeholder="nuncio1…" />
        </label>
        <LevelField />
      </Form>
    );
  }
  return (
    <>
      <p class="callout good" role="status">
        Bonded with <Text>{joined.peer.name}</Text>.
      </p>
      <CheckCode code={joined.peer.checkCode} />
      <Sharing level={joined.peer.level} documents={joined.visibleDocuments} />
    </>
  );
}

const KNOCK_OUTCOMES: Record<Output<'knock'>['outcome'], string> = {
  pending: 'Your knock waits for its owner. If they agree, the bond appears on this page.',
  bonded: 'You are bonded.',
  denied: 'The knock was denied.',
  expired: 'Nobody answered in time.',
};

export function Knock(): JSX.Element {
  const [knocked, setKnocked] = useState<Output<'knock'>>();
  if (!knocked)
    return (
      <MethodForm method="knock" submit="Knock" onSubmit={(input) => call('knock', input).then(setKnocked)} />
    );
  return (
    <>
      <p role="status">{KNOCK_OUTCOMES[knocked.outcome]}</p>
      <CheckCode code={knocked.checkCode} />
    </>
  );
}
