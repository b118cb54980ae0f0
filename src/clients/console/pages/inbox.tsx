import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { CardView } from '../../../protocol/cards.ts';
import { Action } from '../components/actions.tsx';
import { CardAnswers } from '../components/card-answers.tsx';
import { Button, Dialog, Empty, Page } from '../components/layout.tsx';
import { Problem } from '../components/problem.tsx';
import { count, Text } from '../components/text.tsx';
import { useKeys } from '../lib/keys.ts';
import { canAskToNotify } from '../lib/notifications.ts';
import { useCall } from '../lib/rpc.ts';
import { useAnswering } from './inbox-answering.ts';
import { CardContent, whoAsks, Yield } from './inbox-card.tsx';
import { History } from './inbox-history.tsx';
import { titleOf, useGroups, useIsShifting } from './inbox-order.ts';
import { type Review, ReviewDialog } from './inbox-several.tsx';

const KEYS = { j: 'next', k: 'back', x: 'select', '*': 'select all', a: 'approve', d: 'deny', '/': 'filter' };

function matches(card: CardView, filter: string): boolean {
  const texts = [
    whoAsks(card),
    card.summary,
    card.reason,
    JSON.stringify(card.call.input),
    ...card.shows.map(({ text }) => text),
  ];
  const all = filter.trim() && texts.join('\n').toLowerCase();
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((word) => all.includes(word));
}

/** The keys go by the focus, which a card takes with it when it leaves, so no other card inherits them. */
const focusedCard = (): HTMLElement | null => document.activeElement!.closest('[data-card]');

function moveFocus(step: 1 | -1): void {
  const [all, focused] = [[...document.querySelectorAll<HTMLElement>('[data-card]')], focusedCard()];
  const next = focused
    ? all[all.indexOf(focused) + step]
    : all.find((card) => card.getBoundingClientRect().bottom > 0);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: 'nearest' });
}

function NotifyMe(): JSX.Element | null {
  const [canNotify, setCanNotify] = useState(false);
  useEffect(() => setCanNotify(canAskToNotify()), []);
  if (!canNotify) return null;
  return (
    <Action onAct={() => Notification.requestPermission().then(() => setCanNotify(false))}>Notify me</Action>
  );
}

export function Inbox(): JSX.Element {
  const { data, error } = useCall('inbox', {});
  const { held, release, yields, clearYields, approve, approveAll, denyAll } = useAnswering();
  const [filter, setFilter] = useState('');
  const [ticked, setTicked] = useState(new Set<string>());
  const [review, setReview] = useState<Review>();

  const waiting = new Set(data?.items.map(({ id }) => id));
  const gone = [...held.values()].map(({ card }) => card).filter(({ id }) => !waiting.has(id));
  const { groups: allGroups, regroup } = useGroups([...(data?.items ?? []), ...gone]);
  const groups = allGroups
    .map((group) => ({ ...group, cards: group.cards.filter((card) => matches(card, filter)) }))
    .filter(({ cards }) => cards.length > 0);
  const shown = groups.flatMap(({ cards }) => cards);
  const failureOf = (id: string) => held.get(id)?.failure;
  const isShifting = useIsShifting(
    groups.flatMap(({ asker, cards }) => cards.map(({ id }) => `${asker} ${id} ${Boolean(failureOf(id))}`)),
  );
  const open = shown.filter(({ id }) => waiting.has(id));
  const selected = open.filter(({ id }) => ticked.has(id));

  const toggle = (cards: CardView[]): void => {
    const ids = cards.map(({ id }) => id);
    setTicked(
      (before) =>
        new Set(
          ids.every((id) => before.has(id))
            ? [...before].filter((id) => !ids.includes(id))
            : [...before, ...ids],
        ),
    );
  };
  const focused = (): CardView[] => open.filter(({ id }) => id === focusedCard()?.dataset['card']);
  const ask = (verb: Review['verb']) => (): void => {
    const cards = selected.length > 0 ? selected : focused();
    if (cards.length > 0) setReview({ verb, cards });
  };
  useKeys({
    j: () => moveFocus(1),
    k: () => moveFocus(-1),
    x: () => toggle(focused()),
    '*': () => toggle(open),
    a: ask('Approve'),
    d: ask('Deny'),
    '/': () => document.querySelector<HTMLElement>('[type=search]')?.focus(),
  });
  const holdIfShifting = (event: Event): void => {
    if (!isShifting || (event.target as Element).closest('dialog')) return;
    event.preventDefault();
    event.stopPropagation();
  };

  const drawCard = (card: CardView): JSX.Element => {
    const isOver = !waiting.has(card.id) && failureOf(card.id);
    return (
      <article key={card.id} class="panel stack card" data-card={card.id} tabIndex={-1}>
        {!isOver && (
          <input
            type="checkbox"
            aria-label={`Select: ${card.summary}`}
            checked={ticked.has(card.id)}
            onInput={() => toggle([card])}
          />
        )}
        <CardContent card={card} />
        <Problem error={failureOf(card.id)} />
        <div class="row answers" role="group" aria-disabled={isShifting} onClickCapture={holdIfShifting}>
          {isOver ? (
            <Button onClick={() => release(card.id)}>Dismiss</Button>
          ) : (
            <CardAnswers card={card} approve={(more) => approve(card, more)} deny={() => denyAll([card])} />
          )}
        </div>
      </article>
    );
  };

  return (
    <Page
      title="Inbox"
      lead="Whatever goes beyond your rules waits here. Silence never approves."
      actions={<NotifyMe />}
    >
      {allGroups.length > 0 && (
        <div class="row inline">
          <input
            type="search"
            aria-label="Filter"
            placeholder="Filter by who or what"
            value={filter}
            onInput={(event) => setFilter(event.currentTarget.value)}
          />
          <Button onClick={() => toggle(open)}>Select all</Button>
          <small class="keys">
            {Object.entries(KEYS).map(([key, act]) => (
              <span key={key}>
                <kbd>{key}</kbd> {act}
              </span>
            ))}
          </small>
        </div>
      )}
      {groups.map((group) => (
        <section key={group.asker ?? ''} class="stack">
          <header class="row asker">
            <h2>
              <Text>{titleOf(group)}</Text>
            </h2>
            <span class="count">{group.cards.length}</span>
            {group.asker ? (
              <Button onClick={() => toggle(group.cards)}>Select these</Button>
            ) : (
              <Button onClick={regroup}>Sort them in</Button>
            )}
          </header>
          {group.cards.map(drawCard)}
        </section>
      ))}
      {data && shown.length === 0 && (
        <Empty>{allGroups.length > 0 ? 'No card matches the filter.' : 'Nothing waits for you.'}</Empty>
      )}
      {selected.length > 0 && (
        <div class="panel row selection" role="group" aria-label="Selected cards">
          <strong>{count(selected.length, 'card')}</strong>
          <Button class="primary" onClick={ask('Approve')}>
            Approve…
          </Button>
          <Button class="danger" onClick={ask('Deny')}>
            Deny…
          </Button>
          <Button onClick={() => setTicked(new Set())}>Clear</Button>
        </div>
      )}
      <Problem error={error} />
      <History />
      {review && (
        <ReviewDialog
          {...review}
          onConfirm={review.verb === 'Approve' ? approveAll : denyAll}
          onClose={() => setReview(undefined)}
        />
      )}
      {!review && yields.length > 0 && (
        <Dialog title={yields[0]!.typed ? 'Answered' : 'Approved, with this result'} onClose={clearYields}>
          {yields.map((approved) => (
            <div key={approved.card.id} class="stack">
              {yields.length > 1 && (
                <h3>
                  <Text>{approved.card.summary}</Text>
                </h3>
              )}
              <Yield {...approved} />
            </div>
          ))}
        </Dialog>
      )}
    </Page>
  );
}
