import type { JSX } from 'preact';
import { answeredQuestion } from '../../../protocol/answered-question.ts';
import type { CardView } from '../../../protocol/cards.ts';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { inputInWords } from '../../../protocol/catalog/call-title.ts';
import { Copy } from '../components/actions.tsx';
import { Diff } from '../components/diff.tsx';
import { LongText } from '../components/long-text.tsx';
import { Advice } from '../components/problem.tsx';
import { Code, Facts, Quote, sentenceCase, Text, When } from '../components/text.tsx';
import { PairingLink } from './devices.tsx';
import { MadeInvite } from './peers-adding.tsx';

/** Past this, a reason or an input gets a block of its own, which folds. */
const LONGEST_INLINE = 400;
const ASKERS: Record<string, string> = { agent: 'Your agents', node: 'Your node' };

export function whoAsks({ kind, asker, askerName }: CardView): string {
  if (kind === 'knock') return 'Strangers';
  return ASKERS[asker] ?? (asker.startsWith('agent:') ? asker.replace('agent:', 'Run ') : askerName);
}

function Shown({ card, title, text }: { card: CardView; title: string; text: string }): JSX.Element {
  const isAgents = card.kind === 'tool-call' || card.kind === 'changes';
  return (
    <div class={title.startsWith('Warning') ? 'shown warnings' : 'shown'}>
      <h4>
        <Text>{title}</Text>
      </h4>
      {isAgents && title.startsWith('Diff') ? (
        <Diff text={text} />
      ) : (
        <LongText
          text={text}
          isCode={card.kind === 'tool-call'}
          marks={title === 'Command' ? card.marks : []}
        />
      )}
    </div>
  );
}

/** What would leave or change, who asks, why, until when, and the exact call. */
export function CardContent({ card }: { card: CardView }): JSX.Element {
  const { kind, call, reason } = card;
  const input = (call.input ?? {}) as Record<string, unknown>;
  const given = Object.entries(kind === 'call' && card.asker !== 'node' ? input : {});
  const isLong = ([, value]: [string, unknown]): boolean => JSON.stringify(value).length > LONGEST_INLINE;
  const long = given.filter(isLong).map(([name, value]) => ({
    title: sentenceCase(name),
    text: typeof value === 'string' ? value : JSON.stringify(value, null, 2),
  }));
  return (
    <>
      <h3>
        <Text>{card.summary}</Text>
      </h3>
      {[...long, ...card.shows].map((shown, index) => (
        <Shown key={index} card={card} {...shown} />
      ))}
      <dl class="facts">
        <Facts of={Object.fromEntries(given.filter((entry) => !isLong(entry)).map(inputInWords))} />
        {kind === 'tool-call' && (
          <>
            <dt>Folder</dt>
            <dd>
              <Code>{String(input['cwd'])}</Code>
            </dd>
          </>
        )}
        <dt>Who</dt>
        <dd>
          <Text>{kind === 'knock' ? card.askerName : whoAsks(card)}</Text>
        </dd>
        <dt>Why</dt>
        <dd>
          {reason.length > LONGEST_INLINE ? (
            <LongText text={reason} />
          ) : card.asker === 'node' ? (
            <Advice text={reason} />
          ) : (
            <Text>{reason}</Text>
          )}
        </dd>
        <dt>Expires</dt>
        <dd>
          <When time={card.deadline} />
        </dd>
      </dl>
      {kind !== 'notice' && (
        <details>
          <summary>The exact call</summary>
          <LongText isCode text={`${call.method} ${JSON.stringify(call.input, null, 2)}`} />
        </details>
      )}
    </>
  );
}

export interface Approved {
  card: CardView;
  result?: unknown;
  /** What the owner typed, which a card keeps only redacted. */
  typed?: string | undefined;
}

export const hasYield = ({ card, result, typed }: Approved): boolean =>
  Boolean(typed) || card.kind === 'port' || (result instanceof Object && Object.keys(result).length > 0);

function Answered({ card, typed }: { card: CardView; typed: string }): JSX.Element {
  const { sent, note } = answeredQuestion(card, typed);
  return (
    <>
      <p>
        <Text>{card.askerName}</Text> will be sent:
      </p>
      <Quote>{sent}</Quote>
      <p>So that your notes answer it next time, paste this into one that you share:</p>
      <Quote isCode>{note}</Quote>
      <div class="row">
        <Copy text={`${note}\n`}>Copy for a note</Copy>
      </div>
    </>
  );
}

/** What a call yielded once the owner has let it run, or what a typed answer came to. */
export function Yield({ card, result, typed }: Approved): JSX.Element {
  const { method, input } = card.call;
  if (typed) return <Answered card={card} typed={typed} />;
  if (method === 'invite') return <MadeInvite made={result as Output<'invite'>} />;
  if (method === 'pair') return <PairingLink pairing={result as Output<'pair'>} />;
  if (card.kind === 'port') {
    const { address } = input as { address: string };
    return (
      <p>
        A browser on the node's machine reaches it at{' '}
        <a href={address} target="_blank" rel="noreferrer">
          {address}
        </a>
      </p>
    );
  }
  const { patch: _patch, fingerprint: _fingerprint, ...facts } = result as Record<string, unknown>;
  if (card.kind === 'changes' && Array.isArray(facts['files']))
    facts['files'] = facts['files'].map(({ path }: { path: string }) => path);
  return (
    <>
      <dl class="facts">
        <Facts of={Object.fromEntries(Object.entries(facts).map(inputInWords))} longest={2000} />
      </dl>
      {method === 'tokens.add' && <p class="callout warn">Copy the token now. It is not shown again.</p>}
    </>
  );
}
