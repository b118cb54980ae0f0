import { render, type JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { SignIn } from './auth/sign-in.tsx';
import { readToken } from './auth/token.ts';
import { Navigation } from './components/navigation.tsx';
import { followNode } from './lib/live.ts';
import { useNewCardNotifications } from './lib/notifications.ts';
import { useRoute } from './lib/route.ts';
import { useCall } from './lib/rpc.ts';
import { ignoreSecondPresses } from './lib/second-press.ts';
import { PAGES } from './pages/pages.ts';
import './styles/base.css';
import './styles/components.css';
import './styles/shell.css';

const ALL_PAGES = Object.values(PAGES).flatMap((group) => Object.entries(group));

function App(): JSX.Element {
  const { page, query } = useRoute();
  const [title, Current] = ALL_PAGES.find(([name]) => name.toLowerCase() === page) ?? ALL_PAGES[0]!;
  const { data: status } = useCall('status', {});
  const [isConnected, setConnected] = useState(true);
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
        <Current query={query} />
      </main>
    </div>
  );
}

ignoreSecondPresses();
render(readToken() ? <App /> : <SignIn />, document.body);
