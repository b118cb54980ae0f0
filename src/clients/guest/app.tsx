import { type JSX, render } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { type Invite, readInvite } from '../../identity/invite.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { visible } from '../../protocol/visible.ts';
import { Conversation } from './conversation.ts';
import { Exchange, inPlainWords } from './exchange.tsx';

const CANNOT_KEEP_A_KEY =
  'This browser cannot make or keep a key. Update it, leave private browsing, or open the link in another browser.';
const conversation = new Conversation();
const root = document.querySelector('#page')!;

const explained = (error: unknown): string =>
  error instanceof NuncioError ? inPlainWords(error.code, 'Your friend') : CANNOT_KEEP_A_KEY;

function Notice({ children }: { children: string }): JSX.Element {
  return (
    <main class="alone">
      <h1>Nuncio</h1>
      <p role="alert">{children}</p>
    </main>
  );
}

/** A chat app opens a link to preview it, so only a tap spends it. */
function Welcome({ link }: { link: Invite }): JSX.Element {
  const [state, setState] = useState<{ isOpening?: true; problem?: string }>({});
  function open(): void {
    if (state.isOpening) return;
    setState({ isOpening: true });
    conversation.join(link).catch((error: unknown) => setState({ problem: explained(error) }));
  }
  return (
    <main class="alone">
      <h1>You are invited</h1>
      <p>
        Ask questions, and get short answers from the notes that a friend shares with you. They can see what
        you ask.
      </p>
      <p>
        The link works once, and ties this browser to you. If you are inside a chat app, open it in your usual
        browser first.
      </p>
      {conversation.snapshot.bond && <p>It replaces the conversation that this browser has now.</p>}
      <button class="main" onClick={open}>
        {state.isOpening ? 'Opening…' : 'Start asking'}
      </button>
      <p role="alert">{state.problem}</p>
    </main>
  );
}

function Chat(): JSX.Element {
  const { bond, requests, node } = conversation.snapshot;
  const owner = visible(bond!.profile.name);
  const [quoted, setQuoted] = useState<string>();
  const [field, log] = [useRef<HTMLInputElement>(null), useRef<HTMLElement>(null)];
  const last = requests.at(-1);
  useEffect(() => void (document.title = `Ask ${owner}`), [owner]);
  useEffect(
    () => log.current!.querySelector('article:last-of-type')?.scrollIntoView(),
    [last?.created, last?.state],
  );

  function submit(event: Event): void {
    event.preventDefault();
    const question = field.current!.value.trim();
    if (!question) return;
    field.current!.value = '';
    setQuoted(undefined);
    void (quoted
      ? conversation.ask('snippet.read', { path: quoted, question })
      : conversation.ask('summary.read', { question }));
  }
  function quote(path: string | undefined): void {
    setQuoted(path);
    field.current?.focus();
  }

  return (
    <>
      <header>
        <h1>Ask {owner}</h1>
        {node !== 'removed' && (
          <button onClick={() => void conversation.ask('metadata.read', {})}>Browse</button>
        )}
      </header>
      <main ref={log} tabIndex={0}>
        {requests.length === 0 && (
          <p class="waiting">
            Ask in your own words. The answers come from the notes that {owner} shares with you.
          </p>
        )}
        <div role="log" aria-label="Questions and answers">
          {requests.map((request) => (
            <Exchange
              key={request.message.body.request}
              {...{ conversation, request, owner }}
              onQuote={quote}
            />
          ))}
        </div>
      </main>
      <footer>
        <p role="status">
          {node === 'away' && `${owner}'s computer is away. What you ask is kept, and sent when it is back.`}
          {node === 'removed' &&
            `You can no longer ask here: ${owner} has removed you, or has sent you a new link.`}
        </p>
        {node !== 'removed' && (
          <form onSubmit={submit}>
            <label for="question">{quoted ? `Which passage of ${visible(quoted)}?` : 'Your question'}</label>
            <input
              id="question"
              ref={field}
              dir="auto"
              maxLength={LIMITS.questionCharacters}
              enterKeyHint="send"
              autoComplete="off"
            />
            <button class="main">Ask</button>
            {quoted && (
              <button type="button" onClick={() => quote(undefined)}>
                Cancel
              </button>
            )}
          </form>
        )}
      </footer>
    </>
  );
}

function page(): JSX.Element {
  try {
    const link = location.hash.length > 1 ? readInvite(location.hash) : undefined;
    if (link && !conversation.hasJoinedWith(link)) return <Welcome key={location.hash} link={link} />;
  } catch (error) {
    return <Notice>{explained(error)}</Notice>;
  }
  if (!conversation.snapshot.bond)
    return (
      <Notice>
        Open the link that you were sent. If you have asked here before, this browser has forgotten you: ask
        for a new link.
      </Notice>
    );
  // The secret is spent, and need not stay in the history or a bookmark.
  if (location.hash) history.replaceState(null, '', location.pathname);
  return <Chat key={conversation.snapshot.bond.invite} />;
}

const draw = (): void => render(page(), root);

if (!isSecureContext)
  render(<Notice>This page must be opened over HTTPS. Tell whoever sent you the link.</Notice>, root);
else {
  conversation.onChange = draw;
  addEventListener('hashchange', draw);
  conversation.start().catch(() => render(<Notice>{CANNOT_KEEP_A_KEY}</Notice>, root));
}
