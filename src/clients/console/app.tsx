import { type FunctionComponent, type JSX, render } from 'preact';
import { useEffect, useState, useRef } from 'preact/hooks';
import type { Output } from '../../protocol/catalog/catalog.ts';
import { storeToken, readToken } from './auth/credentials.ts';
import { SignIn } from './auth/sign-in.tsx';
import { Faults } from './components/faults.tsx';
import { Catalog } from './components/fields.tsx';
import { Button } from './components/layout.tsx';
import { Badge, Text } from './components/text.tsx';
import { useNewCardNotifications } from './lib/notifications.ts';
import { post, followNode, useCall, useKept } from './lib/rpc.ts';
import { ignoreSecondPresses } from './lib/second-press.ts';
import { Agents } from './pages/agents.tsx';
import { Ask } from './pages/ask.tsx';
import { Audit } from './pages/audit.tsx';
import { Devices } from './pages/devices.tsx';
import { Home } from './pages/home.tsx';
import { Inbox } from './pages/inbox.tsx';
import { Peers } from './pages/peers.tsx';
import { Policy } from './pages/policy/policy.tsx';
import { Rules } from './pages/rules.tsx';
import { Runs } from './pages/runs.tsx';
import { Settings } from './pages/settings.tsx';
import { Tools } from './pages/tools.tsx';
import { Triggers } from './pages/triggers.tsx';
import { Vault } from './pages/vault.tsx';
import { Workspaces } from './pages/workspaces.tsx';
import './styles/all.css';

interface Route {
  page: string;
  query: URLSearchParams;
}

function currentRoute(): Route {
  const [page = '', query] = location.hash.replace(/^#\/?/, '').split('?');
  return { page, query: new URLSearchParams(query) };
}

/** `#/audit?peer=bob` is the page `audit` with that query. */
function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = (): void => setRoute(currentRoute());
    addEventListener('hashchange', update);
    return () => removeEventListener('hashchange', update);
  }, []);
  return route;
}

interface PageProps {
  query: URLSearchParams;
}

/** The groups of the navigation, in order. A page's address is its title in lower case. */
const PAGES: Record<string, Record<string, FunctionComponent<PageProps>>> = {
  Today: { Home, Inbox },
  Sharing: { Ask, Peers, Vault },
  Agents: { Runs, Workspaces, Agents, Tools, Triggers },
  Review: { Policy, Rules, Audit },
  Node: { Devices, Settings },
};

interface Props {
  current: string;
  status: Output<'status'> | undefined;
  isConnected: boolean;
}

const openQueues = (): void => void post('/queues-pass').then(() => location.assign('/queues/'));
const signOut = (): void => void post('/logout').finally(() => storeToken(null));

function Navigation({ current, status, isConnected }: Props): JSX.Element {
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
        <Button class="on-phone" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          Menu
        </Button>
      </div>
      <nav aria-label="Pages" class={isOpen ? 'open' : undefined}>
        {Object.entries(PAGES).map(([group, pages]) => (
          <div key={group} role="group" aria-label={group}>
            {group !== 'Today' && <small aria-hidden="true">{group}</small>}
            {Object.keys(pages).map(link)}
            {group === 'Node' && <Button onClick={openQueues}>Queues</Button>}
            {group === 'Node' && <Button onClick={signOut}>Sign out</Button>}
          </div>
        ))}
      </nav>
    </header>
  );
}

const ALL_PAGES = Object.values(PAGES).flatMap((group) => Object.entries(group));

function App(): JSX.Element {
  const { page, query } = useRoute();
  const [title, Current] = ALL_PAGES.find(([name]) => name.toLowerCase() === page) ?? ALL_PAGES[0]!;
  const { data: status } = useCall('status', {});
  const [isConnected, setConnected] = useState(true);
  const catalog = useKept(useCall('rpc.discover', isConnected ? {} : undefined, { isLive: false }).data);
  const main = useRef<HTMLElement>(null);
  const waiting = status?.waitingCards;

  useEffect(() => void followNode(setConnected), []);
  useEffect(() => {
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [title]);
  useEffect(
    () => void (document.title = `${waiting ? `(${waiting}) ` : ''}${title} · Nuncio`),
    [title, waiting],
  );
  useNewCardNotifications();

  return (
    <div class="shell">
      <Navigation current={title} status={status} isConnected={isConnected} />
      <main class="stack" ref={main} tabIndex={-1}>
        {title !== 'Home' && <Faults />}
        <Catalog.Provider value={catalog?.['methods']}>
          <Current query={query} />
        </Catalog.Provider>
      </main>
    </div>
  );
}

ignoreSecondPresses();
render(readToken() ? <App /> : <SignIn />, document.body);
