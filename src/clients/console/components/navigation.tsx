import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { storeToken } from '../auth/token.ts';
import { post } from '../lib/rpc.ts';
import { PAGES } from '../pages/pages.ts';
import { Badge, Text } from './text.tsx';

interface Props {
  current: string;
  status: Output<'status'> | undefined;
  isConnected: boolean;
}

const openQueues = (): void => void post('/queues-pass').then(() => location.assign('/queues/'));
const signOut = (): void => void post('/logout').finally(() => storeToken(null));

export function Navigation({ current, status, isConnected }: Props): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  useEffect(() => setOpen(false), [current]);
  const waiting = status?.waitingCards ?? 0;
  const link = (title: string): JSX.Element => (
    <a key={title} href={`#/${title.toLowerCase()}`} aria-current={title === current ? 'page' : undefined}>
      {title}
      {title === 'Inbox' && waiting > 0 && <span class="count">{waiting}</span>}
    </a>
  );
  return (
    <header class="sidebar">
      <div class="brand">
        <img src="/icon.svg" alt="" width="28" height="28" />
        <strong>
          <Text>{status?.name ?? 'Nuncio'}</Text>
        </strong>
        <span role="status">
          {!isConnected ? <Badge tone="bad">offline</Badge> : status?.isPaused && <Badge>paused</Badge>}
        </span>
        <span class="on-phone">{link('Inbox')}</span>
        <button type="button" class="on-phone" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          Menu
        </button>
      </div>
      <nav aria-label="Pages" class={isOpen ? 'open' : undefined}>
        {Object.entries(PAGES).map(([group, pages]) => (
          <div key={group} role="group" aria-label={group}>
            {group !== 'Today' && <small aria-hidden="true">{group}</small>}
            {Object.keys(pages).map(link)}
            {group === 'Node' && (
              <button type="button" onClick={openQueues}>
                Queues
              </button>
            )}
            {group === 'Node' && (
              <button type="button" onClick={signOut}>
                Sign out
              </button>
            )}
          </div>
        ))}
      </nav>
    </header>
  );
}
