import { Option } from 'commander';
import { answeredQuestion } from '../../../protocol/answered-question.ts';
import type { CardView } from '../../../protocol/cards.ts';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import type { Views } from '../define.ts';
import { EXIT } from '../invocation.ts';
import { confirm, promptTwice, readSecret } from '../prompts.ts';
import { count, localTime, mutter, quote, say, styled } from '../terminal.ts';
import { ruleLine } from '../watch/frame.ts';
import { watchInbox } from '../watch/watch.ts';

export function showCard(card: CardView): void {
  const { id, state, summary, call, reason, shows, deadline, repeats } = card;
  say(styled('yellow', id), ' ', styled('bold', summary), repeats > 0 ? ` (${repeats + 1} times)` : '');
  if (state !== 'pending') {
    const decided = card.decidedAt ? `, by ${card.decidedBy} at ${localTime(card.decidedAt)}` : '';
    say(`  ${state === 'expired' ? 'expired, not run' : state}${decided}`);
    if (card.note) quote(card.note);
    return;
  }
  if (card.kind !== 'notice')
    say(
      styled('dim', '  who:    '),
      card.askerName === card.asker ? card.asker : `${card.askerName} (${card.asker})`,
    );
  if (card.kind !== 'notice')
    say(styled('dim', '  call:   '), `${call.method} ${JSON.stringify(call.input)}`);
  say(styled('dim', '  why:    '), reason);
  say(styled('dim', '  until:  '), localTime(deadline));
  for (const { title, text } of shows) {
    say(styled('dim', `  ${title}:`));
    quote(text, '    ');
  }
  for (const mark of card.marks ?? []) say(styled('dim', '  needs you: '), styled('yellow', mark));
  for (const rule of card.always) say(styled('dim', '  always: '), ruleLine(card, rule));
  const options = [
    ...(card.always.length > 0 ? ['--for 1h', '--always'] : []),
    ...(card.offersAllowance ? ['--allowance'] : []),
  ];
  say(
    styled(
      'cyan',
      `  nuncio approve ${id}${card.kind === 'question' ? ' --answer TEXT' : ''}${options.length > 0 ? ` [${options.join(' | ')}]` : ''}    nuncio deny ${id}${card.kind === 'knock' ? '' : ' [--note TEXT]'}`,
    ),
  );
}

function showInbox({ items }: Output<'inbox'>): void {
  if (items.length === 0) say('Nothing waits for you.');
  for (const [index, card] of items.entries()) {
    if (index > 0) say();
    showCard(card);
  }
}

function showApproved({ card, rules }: Output<'approve'>): void {
  say(styled('green', 'Approved: '), card.summary);
  for (const rule of rules)
    say(
      `Added rule ${rule.id}: ${ruleLine(card, rule)}${rule.expires ? `, until ${localTime(rule.expires)}` : ''}`,
    );
  if (rules.some(({ workspace }) => workspace))
    say(styled('dim', 'For every workspace: nuncio rules widen ID'));
}

function showAnswered(card: CardView, typed: string): void {
  const { sent, note } = answeredQuestion(card, typed);
  say(`${card.askerName} will be sent:`);
  quote(sent);
  say('So that your notes answer it next time, paste this into one that you share:');
  say();
  for (const line of note.split(/\r?\n/)) say(line.replaceAll('\t', '    '));
  say();
}

function showDenied({ card }: Output<'deny'>): void {
  say(`Denied: ${card.summary}`);
  if (card.kind === 'knock' && card.note)
    say('Your note stays here, on the card. A stranger is told only that the answer is no.');
}

function showAway(away: Output<'away'>): void {
  const lines = [
    ...away.newBonds.map((name) => `${name} joined.`),
    ...away.peers.map(
      ({ name, answered, notFound, refused, documents }) =>
        `${name}: ${answered} answered, ${notFound} not found, ${refused} refused${documents.length > 0 ? `; from ${documents.join(', ')}` : ''}.`,
    ),
    ...away.acts.map((act) => `${act.intent}: ${count(act.count, 'time')}, by agents or the node.`),
    ...(away.strangersRefused > 0
      ? [`${count(away.strangersRefused, 'message')} from strangers refused.`]
      : []),
    ...(away.wrongPassphrases > 0 ? [`${count(away.wrongPassphrases, 'wrong passphrase')}.`] : []),
    ...(away.expiredCards > 0 ? [`${count(away.expiredCards, 'card')} expired, not run.`] : []),
  ];
  say(styled('bold', `Since ${localTime(away.since)}:`));
  for (const line of lines.length > 0 ? lines : ['Nothing happened.']) say(`  ${line}`);
  if (away.waitingCards > 0)
    say(styled('yellow', `${count(away.waitingCards, 'card')} waiting: nuncio inbox`));
}

export function inboxViews(showResultOf: (method: string, result: unknown) => void): Views {
  function showOutcome(approved: Output<'approve'>, typed?: string): void {
    showApproved(approved);
    if (typed) showAnswered(approved.card, typed);
    if (approved.result !== undefined) showResultOf(approved.card.call.method, approved.result);
  }

  return {
    inbox: {
      show: showInbox,
      extend: (command) =>
        command.addOption(
          new Option(
            '--watch',
            'Stay open: read and answer cards as they come. Without a terminal, print each new one.',
          ).conflicts('all'),
        ),
      async run(client, { watch, ...input }, invocation) {
        if (watch) await watchInbox(client, invocation, { showCard, showOutcome });
        else invocation.report(await client.call('inbox', input), showInbox);
        return EXIT.done;
      },
    },
    approve: {
      show: showApproved,
      hidden: ['secrets', 'ownerKey'],
      async run(client, answer, invocation) {
        const card = (await client.call('inbox', {})).items.find((each) => each.id === answer.id);
        const secrets: Record<string, string> = {};
        if (card && (await invocation.credentials.isOwner())) {
          if ((answer.always || answer.for) && card.always.length > 0) {
            for (const rule of card.always) mutter(`This adds the rule: ${ruleLine(card, rule)}`);
            if (process.stdin.isTTY && !(await confirm('Go ahead?')))
              throw new NuncioError('denied', 'Nothing was decided.');
          }
          for (const name of card.needs)
            secrets[name] = await (name === 'passphrase'
              ? readSecret('new passphrase', promptTwice)
              : readSecret(name));
        }
        invocation.report(await client.call('approve', { ...answer, secrets }), (approved) =>
          showOutcome(approved, answer.answer),
        );
        if (secrets['passphrase']) invocation.credentials.replace(secrets['passphrase']);
        return EXIT.done;
      },
    },
    deny: { show: showDenied },
    away: { show: showAway },
  };
}
