import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { cite } from '../../protocol/cite.ts';
import { asNuncioError, type ErrorCode } from '../../protocol/errors.ts';
import type { KeptRequest } from '../../protocol/retrying.ts';
import { visible } from '../../protocol/visible.ts';
import type { Content, Message, RequestIntent } from '../../protocol/wire.ts';
import type { Conversation } from './conversation.ts';

interface Props {
  conversation: Conversation;
  request: KeptRequest;
  owner: string;
  /** Makes the next question one for a passage of that document. */
  onQuote: (path: string) => void;
}

const ITEM = /^(?<indent> *)(?:[-*•]|(?<number>\d+)[.)]) (?<text>.*)$/;

export function inPlainWords(code: ErrorCode, owner: string): string {
  const words: Partial<Record<ErrorCode, string>> = {
    unreachable: `${owner}'s computer can't be reached just now.`,
    paused: `${owner} has paused answering for now.`,
    'rate-limited': 'That was many questions at once. Wait a minute, and ask again.',
    busy: `${owner}'s computer is busy. Wait a moment, and try again.`,
    'too-many-cards': `${owner} already has several of your requests to look at. Wait for those first.`,
    'clock-skew':
      "This device's clock is wrong, or the other one is. Check the date and time, and try again.",
    'target-changed': 'It has changed since you asked. Ask for it again.',
    'not-found': 'It is no longer there.',
    'file-too-large': 'That file is too large to send.',
    'unsupported-version': 'This page is out of date. Reload it.',
    'unknown-key': `The computer at this address could not prove that it is ${owner}'s, so nothing was sent.`,
    expired: 'The time for fetching it has passed. Ask for it again.',
    denied: `${owner} does not allow that.`,
    'invite-used': 'This link has been used already. Ask for a new one.',
    'invite-expired': 'This link has expired, or was cancelled. Ask for a new one.',
    'invite-unknown': 'This link is not known here. Ask for a new one.',
    'invite-mistyped': 'This link is not complete. Open all of it, or ask for a new one.',
  };
  return words[code] ?? `Something went wrong (${code}). Try again later.`;
}

/** The note's own lines, with each run of items as a list. It is all text: nothing in a note becomes markup. */
function Answer({ text }: { text: string }): JSX.Element {
  const runs: { kind: 'p' | 'ul' | 'ol'; lines: JSX.Element[] }[] = [];
  for (const line of text.split('\n').filter(Boolean).map(visible)) {
    const { indent = '', number, text: item } = ITEM.exec(line)?.groups ?? {};
    const kind = item === undefined ? 'p' : number ? 'ol' : 'ul';
    if (runs.at(-1)?.kind !== kind) runs.push({ kind, lines: [] });
    runs.at(-1)!.lines.push(
      kind === 'p' ? (
        <p dir="auto">{line}</p>
      ) : (
        <li dir="auto" value={number && Number(number)} class={indent && 'beneath'}>
          {item}
        </li>
      ),
    );
  }
  return <>{runs.map(({ kind: List, lines }) => (List === 'p' ? lines : <List>{lines}</List>))}</>;
}

function Document({
  conversation,
  onQuote,
  path,
  children,
}: Props & { path: string; children: ComponentChildren }): JSX.Element {
  return (
    <details>
      <summary>{children}</summary>
      <div class="choices">
        <button onClick={() => onQuote(path)}>Ask for a passage</button>
        <button onClick={() => void conversation.ask('file.read', { path })}>Ask for the file</button>
      </div>
    </details>
  );
}

function SaveFile({
  conversation,
  request,
  owner,
  file,
}: Props & { file: Extract<Content, { type: 'file' }> }): JSX.Element {
  const [progress, setProgress] = useState<number>();
  const [outcome, setOutcome] = useState('');
  const name = (request.message as Message<'file.read'>).body.path.split('/').at(-1)!;
  async function save(): Promise<void> {
    if (progress !== undefined) return;
    setProgress(0);
    try {
      const href = URL.createObjectURL(await conversation.fetchFile(request, file, setProgress));
      Object.assign(document.createElement('a'), { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      setOutcome('Look for it in your downloads.');
    } catch (error) {
      setOutcome(inPlainWords(asNuncioError(error).code, owner));
    }
    setProgress(undefined);
  }
  return (
    <>
      <p>{owner} said yes.</p>
      <button onClick={() => void save()}>
        Save {visible(name)} ({Math.ceil(file.size / 1000).toLocaleString()} kB)
      </button>
      {progress !== undefined && <progress value={progress} aria-label="Fetching the file" />}
      {outcome && <p>{outcome}</p>}
    </>
  );
}

function Told(props: Props & { content: Content }): JSX.Element | null {
  const { content, owner, conversation } = props;
  if (content.type === 'file') return <SaveFile {...props} file={content} />;
  if (content.type === 'listing')
    return (
      <>
        {content.documents.length === 0 && <p>{owner} shares nothing with you yet.</p>}
        {content.documents.map(({ path }) => (
          <Document {...props} path={path}>
            {visible(path)}
          </Document>
        ))}
        {content.next && (
          <button onClick={() => void conversation.ask('metadata.read', { offset: content.next })}>
            Show more
          </button>
        )}
      </>
    );
  if (!('answer' in content)) return null;
  return (
    <>
      <Answer text={content.answer} />
      <div class="sources">
        {content.type === 'typed'
          ? `${owner} wrote this for you.`
          : content.sources.map((source) => (
              <Document {...props} path={source.path}>
                From {visible(cite(source))}
              </Document>
            ))}
      </div>
    </>
  );
}

function Outcome(props: Props): JSX.Element {
  const { request, owner } = props;
  const { message, reply, state } = request;
  if (!reply) return <p class="waiting">Asking…</p>;
  if (reply.outcome === 'answered') return <Told {...props} content={reply.content} />;
  if (state === 'pending') {
    const step = message.intent === 'owner.ask' ? 'has your question' : 'needs to approve this first';
    return (
      <p class="waiting">
        {owner} {step}. You can close this page: the answer will be here when you come back.
      </p>
    );
  }
  if (reply.outcome === 'error')
    return (
      <p class="waiting">
        {inPlainWords(reply.code, owner)} {state === 'queued' && 'This page keeps trying while it is open.'}
      </p>
    );
  if (reply.outcome === 'expired') return <p>{owner} did not answer in time. You can ask again.</p>;
  if (reply.outcome === 'denied')
    return <p>{reply.note ? `${owner} said no: ${visible(reply.note)}` : `${owner} does not allow that.`}</p>;
  return (
    <p>
      {message.intent === 'summary.read'
        ? `The notes that ${owner} shares with you don't answer that.`
        : 'Nothing was found.'}
    </p>
  );
}

/** After "not found", and after the latest answer, which may have missed the point. */
function PassOn({ request, owner, conversation }: Props): JSX.Element | null {
  const { message, reply } = request;
  const later = conversation.snapshot.requests.slice(conversation.snapshot.requests.indexOf(request) + 1);
  if (message.intent !== 'summary.read') return null;
  const { question } = message.body;
  const isPassed = later.some(
    (other) =>
      other.message.intent === 'owner.ask' &&
      other.message.body.question === question &&
      (other.state !== 'done' || other.reply?.outcome !== 'error'),
  );
  if (isPassed || (reply?.outcome !== 'not-found' && (reply?.outcome !== 'answered' || later.length > 0)))
    return null;
  return (
    <button onClick={() => void conversation.ask('owner.ask', { question })}>
      {reply.outcome === 'answered' && 'Not it? '}Pass the question to {owner}
    </button>
  );
}

function wishIn({ intent, body }: Message<RequestIntent>, owner: string): string {
  if (intent === 'summary.read') return body.question;
  if (intent === 'owner.ask') return `For ${owner}: ${body.question}`;
  if (intent === 'snippet.read') return `A passage of ${body.path}: ${body.question}`;
  return intent === 'file.read' ? `The file ${body.path}, please.` : 'What can I browse?';
}

/** One request, and what has come of it so far. */
export function Exchange(props: Props): JSX.Element {
  return (
    <article>
      <h2 class="asked" dir="auto">
        {visible(wishIn(props.request.message, props.owner))}
      </h2>
      <div class="told">
        <Outcome {...props} />
        <PassOn {...props} />
      </div>
    </article>
  );
}
