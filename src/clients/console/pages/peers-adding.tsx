import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import type { PeerView } from '../../../protocol/catalog/peers.ts';
import { Copy } from '../components/actions.tsx';
import { QrCode, count, Text, When } from '../components/text.tsx';
import { useCall } from '../lib/rpc.ts';
import type { Choice, Field } from '../components/fields.tsx';
import { Form } from '../components/form.tsx';
import { Problem } from '../components/problem.tsx';

const LEVEL: Field = {
  label: 'Level that you grant',
  help: '',
  initial: 'friend',
  choices: [
    ['friend', 'Friend'],
    ['trusted', 'Trusted'],
    ['device', 'Another device of mine'],
  ],
};

function Sharing({
  level,
  documents,
  guest,
}: {
  level: string;
  documents: number;
  guest?: string | null;
}): JSX.Element {
  return (
    <p class={`callout ${documents > 0 ? 'plain' : 'warn'}`}>
      <Text>{guest ?? `A ${level === 'friend' ? level : `${level} peer`}`}</Text> can draw answers from{' '}
      {count(documents, 'document')}.{' '}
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
      None of this invite's addresses can be reached from outside your network. For a friend elsewhere, take a
      step under "Can friends reach you?" on the Peers page, then make a new invite.
    </div>
  );
}

export function Invite(): JSX.Element {
  const [made, setMade] = useState<Output<'invite'>>();
  if (!made)
    return <Form method="invite" submit="Make the invite" fields={{ level: LEVEL }} onDone={setMade} />;
  return <MadeInvite made={made} />;
}

function NotHttps(): JSX.Element {
  return (
    <div class="callout warn">
      This link is not HTTPS, so it opens only on the node's machine, at a loopback address. For a guest
      elsewhere, put an HTTPS proxy in front of the page and set <code>guests.publicUrl</code> in{' '}
      <a href="#/settings">Settings</a>. Then make a new link.
    </div>
  );
}

export function MadeInvite({ made }: { made: Output<'invite'> }): JSX.Element {
  const { invite, link, guest } = made;
  const label = link ? 'The link' : 'The invite';
  return (
    <>
      <p role="status">
        {made.isRenewal && 'The old link has stopped working. '}
        Send this to <Text>{guest ?? 'one person'}</Text>, privately. It works once, and ends{' '}
        <When time={made.expires} />.
      </p>
      <div class="invite">
        {/* Capitals make a smaller code, and an invite is read in either case. */}
        <QrCode text={link ?? invite.toUpperCase()} label={`${label} as a QR code`} />
        <div class="stack">
          <textarea readOnly rows={7} aria-label={label} value={link ?? invite} />
          <Copy text={link ?? invite}>Copy</Copy>
        </div>
      </div>
      <Sharing level={made.level} documents={made.visibleDocuments} guest={guest} />
      {!made.hasPublicAddress && (link ? <NotHttps /> : <Unreachable />)}
    </>
  );
}

function TurnPageOn(): JSX.Element {
  return (
    <>
      <p>A guest asks from a web page that your node serves. That page is off.</p>
      <Form
        method="config.set"
        submit="Turn the page on"
        fixed={{ key: 'guests.listen' }}
        fields={{
          value: {
            label: 'Serve it at',
            initial: '127.0.0.1:4749',
            help: 'Under Docker Compose, use 0.0.0.0:4749.',
          },
        }}
      />
    </>
  );
}

/** With `guest` it renews that one's link. So does typing a guest's name, so both get the same warning. */
export function GuestLink({ guest }: { guest?: string }): JSX.Element {
  const { data: status, error } = useCall('status', {});
  const peers = useCall('peers.list', {}).data?.peers;
  const [made, setMade] = useState<Output<'invite'>>();
  if (made) return <MadeInvite made={made} />;
  if (!status || !peers) return <Problem error={error} />;
  if (!status.guestUrl) return <TurnPageOn />;
  const known = (name = guest ?? '') =>
    peers.find(
      (peer) => peer.isGuest && peer.name.toLowerCase() === name.normalize('NFC').trim().toLowerCase(),
    );
  const help = 'A guest needs only a browser, and sees what a friend sees.';
  return (
    <Form
      method="invite"
      submit={(typed) => (known(typed['guest']) ? 'Replace the link' : 'Make the link')}
      fixed={guest ? { guest } : {}}
      fields={{ guest: { label: "The guest's name", isRequired: true, help } }}
      onDone={setMade}
    >
      {(input: { guest?: string }) =>
        known(input.guest) && (
          <p class="callout warn" role="status">
            A new link ends the one that <Text>{known(input.guest)!.name}</Text> uses now, and withdraws their
            waiting cards. Their rules and budget are kept, for whoever opens it.
          </p>
        )
      }
    </Form>
  );
}

export function Join(): JSX.Element {
  const [joined, setJoined] = useState<Output<'join'>>();
  if (!joined) {
    return (
      <Form
        method="join"
        submit="Join"
        fields={{
          invite: { label: 'The invite that you were sent', type: 'long', placeholder: 'nuncio1…', help: '' },
          level: LEVEL,
        }}
        onDone={setJoined}
      />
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

export function Refer({ peer, others }: { peer: PeerView; others: PeerView[] }): JSX.Element {
  const [made, setMade] = useState<Output<'refer'>>();
  if (others.length === 0) return <p>To introduce them, you need a bond with another friend's node.</p>;
  if (!made) {
    const help = 'You vouch for them there. It grants nothing: the other owner still decides.';
    const choices = others.map(({ id, name }): Choice => [id, name]);
    return (
      <Form
        method="refer"
        submit="Make the referral"
        fixed={{ peer: peer.id }}
        fields={{ to: { label: 'To whom', choices, help } }}
        onDone={setMade}
      />
    );
  }
  return (
    <>
      <p role="status">
        Send this to <Text>{made.peer}</Text>, who enters it under "Knock at a node" with the address that{' '}
        <Text>{made.to}</Text> gives them. It ends <When time={made.expires} />.
      </p>
      <div class="invite">
        <textarea readOnly rows={6} aria-label="The referral" value={made.referral} />
      </div>
      <div class="row">
        <Copy text={made.referral}>Copy</Copy>
      </div>
    </>
  );
}

export function Knock(): JSX.Element {
  const [knocked, setKnocked] = useState<Output<'knock'>>();
  if (!knocked)
    return (
      <Form
        method="knock"
        submit="Knock"
        fields={{
          address: { type: 'text' },
          note: {},
          level: { ...LEVEL, choices: LEVEL.choices!.slice(0, 2) },
          referral: {},
        }}
        onDone={setKnocked}
      />
    );
  return (
    <>
      <p role="status">{KNOCK_OUTCOMES[knocked.outcome]}</p>
      <CheckCode code={knocked.checkCode} />
    </>
  );
}
