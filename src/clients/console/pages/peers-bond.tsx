import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { type Obstacle, obstaclesOf } from '../../../protocol/bond-standing.ts';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { Action } from '../components/actions.tsx';
import { Form } from '../components/form.tsx';
import { Button, Dialog, Section } from '../components/layout.tsx';
import { Badge, Text, When } from '../components/text.tsx';
import { call } from '../lib/rpc.ts';
import { GuestLink, Invite, Join, Refer } from './peers-adding.tsx';

export type Peer = Output<'peers.list'>['peers'][number];
type Props = { peer: Peer; onDone: () => void };

const MEANINGS: Record<Obstacle, string> = {
  blocked: 'You blocked them. Nothing passes either way, and no invite works until you unblock them.',
  revoked:
    'You ended this bond. A new invite from either of you renews it, and an older one of yours does not.',
  'ended by them':
    'Their node refuses yours: its owner has revoked, blocked or frozen the bond. If they want it back, they lift any block, and either of you sends a new invite.',
  frozen:
    'Two nodes claim their id with different keys, so one is a copy. Nothing passes either way. Reach them some other way, then send a new invite or revoke the bond.',
  knocking: 'They ask for a bond. Their card waits in your inbox.',
  'turned away':
    'You turned their knock away, and another raises no card. An invite from either of you still works.',
};

function Level({ peer, onDone }: Props): JSX.Element {
  const isDevice = peer.level === 'device';
  return (
    <Form
      method="peers.set"
      submit={peer.level === 'blocked' ? 'Unblock' : 'Change level'}
      fixed={{ peer: peer.id }}
      fields={{
        level: {
          choices: [
            ['friend', 'Friend'],
            ['trusted', 'Trusted'],
          ],
          initial: isDevice ? undefined : peer.level === 'trusted' ? 'trusted' : 'friend',
          help: isDevice ? 'It then stops being a device of yours, until a new invite.' : '',
        },
        ceiling: {
          label: 'Sees documents up to',
          choices: [
            ['default', 'What the level sees'],
            ['public', 'Public'],
            ['friends', 'Friends'],
            ['trusted', 'Trusted'],
            ['private', 'Private: every document'],
          ],
          initial: peer.ceiling ?? 'default',
          help: '',
        },
      }}
      // Sent only if it was changed, since lowering a level ends a raised ceiling.
      onSubmit={({ ceiling, ...input }) =>
        call('peers.set', ceiling === (peer.ceiling ?? 'default') ? input : { ...input, ceiling }).then(
          onDone,
        )
      }
    />
  );
}

function Manage({ peer, onDone }: Props): JSX.Element {
  const { id, name, state, level } = peer;
  return (
    <>
      <Form
        method="peers.rename"
        submit="Rename"
        isInline
        fixed={{ peer: id }}
        fields={{ name: { label: 'Name on this node', initial: name, help: '' } }}
        onDone={onDone}
      />
      {state === 'bonded' && level !== 'blocked' && <Level peer={peer} onDone={onDone} />}
      <div class="row">
        {level !== 'blocked' && (
          <Action tone="danger" onAct={() => call('peers.set', { peer: id, level: 'blocked' }).then(onDone)}>
            Block
          </Action>
        )}
        {(state === 'bonded' || state === 'frozen') && (
          <Action
            tone="danger"
            confirm={
              <>
                This ends your bond with <Text>{name}</Text>. Their requests in flight fail and their cards
                are void. What they were told stays with them.
              </>
            }
            onAct={() => call('revoke', { peer: id }).then(onDone)}
          >
            Revoke
          </Action>
        )}
      </div>
    </>
  );
}

type Opened = 'Manage' | 'Unblock' | 'New link' | 'Send a new invite' | 'Use their invite' | 'Introduce';

/** The next step past the first obstacle. */
function WayBack({
  peer,
  obstacle,
  open,
}: {
  peer: Peer;
  obstacle: Obstacle;
  open: (dialog: Opened) => JSX.Element;
}): JSX.Element {
  if (obstacle === 'blocked' && peer.state === 'bonded') return open('Unblock');
  // Without a bond this only lifts the block, and grants no level.
  if (obstacle === 'blocked')
    return <Action onAct={() => call('peers.set', { peer: peer.id, level: 'friend' })}>Unblock</Action>;
  if (obstacle === 'knocking') return <a href="#/inbox">Open the inbox</a>;
  if (peer.isGuest) return open('New link');
  return (
    <>
      {open('Send a new invite')}
      {open('Use their invite')}
      {obstacle === 'ended by them' && (
        <Action onAct={() => call('peers.check', { peer: peer.id })}>Check again</Action>
      )}
    </>
  );
}

/** `friends` are the bonds with a node that are in good standing. */
export function Bond({ peer, friends }: { peer: Peer; friends: Peer[] }): JSX.Element {
  const [dialog, setDialog] = useState<Opened>();
  const close = (): void => setDialog(undefined);
  const open = (name: Opened): JSX.Element => <Button onClick={() => setDialog(name)}>{name}</Button>;
  const { id, name, level, isGuest } = peer;
  const obstacles = obstaclesOf(peer);
  const isLive = obstacles.length === 0;
  const mayAsk = peer.state === 'bonded' && level !== 'blocked';
  const dialogs: Record<Opened, JSX.Element> = {
    Manage: <Manage peer={peer} onDone={close} />,
    Unblock: <Level peer={peer} onDone={close} />,
    'New link': <GuestLink guest={name} />,
    'Send a new invite': <Invite />,
    'Use their invite': <Join />,
    Introduce: <Refer peer={peer} others={friends.filter((other) => other.id !== id)} />,
  };
  return (
    <Section
      title={name}
      actions={
        <>
          {isLive && open(isGuest ? 'New link' : 'Introduce')}
          {open('Manage')}
        </>
      }
    >
      <dl class="facts">
        <dt>Bond</dt>
        <dd class="row">
          {isLive && !peer.needsLink && <Badge tone="good">bonded</Badge>}
          {isLive && peer.needsLink && 'Cannot ask until they open a new link.'}
          {obstacles.map((each) => (
            <Badge key={each} tone={each === 'knocking' ? 'warn' : 'bad'}>
              {each}
            </Badge>
          ))}
          {isGuest && <Badge>guest</Badge>}
        </dd>
        {mayAsk && (
          <>
            <dt>You grant</dt>
            <dd>
              <Badge>{level}</Badge> {peer.ceiling && `sees up to ${peer.ceiling}`}
            </dd>
          </>
        )}
        <dt>Last seen</dt>
        <dd>{peer.lastSeen ? <When time={peer.lastSeen} /> : 'never'}</dd>
        {isLive && !isGuest && (
          <>
            <dt>Route</dt>
            <dd>
              <Badge>{peer.route}</Badge>
            </dd>
          </>
        )}
        {!isGuest && (
          <>
            <dt>Check code</dt>
            <dd>
              <code>{peer.checkCode}</code>
            </dd>
          </>
        )}
      </dl>
      {obstacles[0] && (
        <>
          <p class="callout warn">
            {isGuest && obstacles[0] === 'revoked'
              ? 'You ended this bond. A new link renews it.'
              : MEANINGS[obstacles[0]]}
          </p>
          <div class="row">
            <WayBack peer={peer} obstacle={obstacles[0]} open={open} />
          </div>
        </>
      )}
      <p class="row bond-links">
        {isLive && !isGuest && <a href={`#/ask?peer=${id}`}>Ask them</a>}
        {isLive && !isGuest && <a href={`#/peers?browse=${id}`}>What they share</a>}
        <a href={`#/peers?told=${id}`}>What they have been told</a>
        {mayAsk && <a href={`#/vault?as=${id}`}>View the vault as them</a>}
        <a href={`#/audit?peer=${id}`}>Their audit</a>
      </p>
      {dialog && (
        <Dialog title={`${dialog}: ${name}`} onClose={close}>
          {dialogs[dialog]}
        </Dialog>
      )}
    </Section>
  );
}
