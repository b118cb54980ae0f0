import { principalOf } from '../../gate/principal.ts';
import { ruleInWords } from '../../policy/rule-words.ts';
import type { AuditRecord, Told } from '../../protocol/audit.ts';
import { findMethod } from '../../protocol/catalog/catalog.ts';
import { ERROR_MEANINGS } from '../../protocol/errors.ts';
import { agentRuleKind, type Rule } from '../../protocol/rules.ts';
import { TRIGGER_SUBJECT } from '../../protocol/terms.ts';
import type { Store } from '../../store/store.ts';

/** What a record's request or call held, as far as a sentence needs it. */
type Asked = Partial<Record<string, string>> & { actions?: string[] };
type Phrase = (asked: Asked, about: { peer: string; path: string; card: string }) => string;

const LONGEST_QUOTE = 200;

function quoted(text = ''): string {
  return `“${text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE).toWellFormed()}…` : text}”`;
}

/** Each follows "asked" or "chose". */
const MESSAGES: Record<string, Phrase> = {
  'summary.read': ({ question }) => quoted(question),
  'metadata.read': () => 'for the list of notes',
  'snippet.read': ({ question, path }) => `for a passage of ${path} on ${quoted(question)}`,
  'file.read': ({ path }) => `for the file ${path}`,
  'file.chunk': () => 'for a piece of an approved file',
  'owner.ask': ({ question }) => `for an answer in person to ${quoted(question)}`,
  'task.submit': ({ tool }) => `to call the tool ${tool}`,
  'bond.join': () => 'to bond, with an invite',
  'bond.knock': () => 'to bond, without an invite',
  'peer.hello': () => 'to exchange current addresses',
  'state.sync': () => 'to sync changes between your devices',
};

function newRule({ effect, kind, pattern, peer, trigger }: Asked, name: string): string {
  const isForAgents = peer === 'agent' || agentRuleKind.safeParse(kind).success;
  const subject = trigger ? TRIGGER_SUBJECT + trigger : isForAgents ? 'agent' : peer ? name : null;
  return ruleInWords({ effect, kind, pattern, subject } as Rule, (named) => named).slice(0, -1);
}

/** A method that is not here is told by its description. */
const CALLS: Record<string, Phrase> = {
  label: ({ sensitivity, open }, { path }) => `label ${path} ${sensitivity}${open ? ' and open' : ''}`,
  unlabel: (_, { path }) => `remove the label of ${path}`,
  approve: (_, { card }) => `approve ${card}`,
  deny: (_, { card }) => `deny ${card}`,
  'rules.add': (asked, { peer }) => `add a rule: ${newRule(asked, peer)}`,
  'assertions.add': (_, { peer, path }) => `assert that ${peer} never reads ${path}`,
  'peers.rename': ({ name, peer }) => `rename ${peer?.includes('[redacted]') ? 'a peer' : peer} to ${name}`,
  'peers.set': ({ level }, { peer }) =>
    level ? `make ${peer}'s level ${level}` : `change ${peer}'s ceiling`,
  revoke: (_, { peer }) => `end the bond with ${peer}`,
  ask: ({ question }, { peer }) => `ask ${peer} ${quoted(question)}`,
  'config.set': ({ key }) => `change the setting ${key}`,
  pause: () => 'pause the node',
  invite: ({ guest }) => (guest ? `make a link for the guest ${guest}` : 'make an invite'),
  toolcall: ({ actions = [] }) => quoted(actions.join('; ')).slice(1, -1),
  'session.open': () => 'sign in',
  'network.connect': ({ host }) => `connect to ${host}`,
  'network.listen': ({ port }) => `open port ${port} to you`,
  init: () => 'make this node',
  restore: () => 'restore this node from a backup',
};

/** What the node does by itself. */
const NOTES: Record<string, (record: AuditRecord, peer: string) => string> = {
  notice: ({ asked }) => `Your node warned you: ${quoted((asked as Asked)['summary'])}.`,
  'run.publish'({ asked }) {
    const { id, url, branch } = asked as Asked;
    return `Your node began to publish ${branch ? `the branch ${branch}` : 'a comment'} of the run ${id} at ${url}.`;
  },
  'label.follow': ({ resources: [from, to] }) => `What restricted ${from} followed its content to ${to}.`,
  'label.drop': ({ resources: [path], sensitivity }) =>
    `${path} is no longer shared by its own label (${sensitivity}), since other content took its place or it left.`,
  'vault.index': ({ resources: [path] }) => `${path} was left out of the vault, since it is no regular file.`,
  'task.charge': ({ asked }, peer) => `The tool ${(asked as Asked)['tool']} read notes on behalf of ${peer}.`,
  'run.end': ({ asked, responseType }) => `The run ${(asked as Asked)['run']} ended: ${responseType}.`,
};

type Ending = [outcome: Told['outcome'], words: string];

/** By the reply itself: the verdict on a hidden note is "deny", yet what left was "not found". */
const REPLIES: Record<string, Ending> = {
  'not-found': ['nothing found', 'the reply was that nothing was found'],
  denied: ['refused', 'it was refused'],
  pending: ['held', "it was held for the owner's word"],
  expired: ['expired', 'its card expired unanswered'],
  bonded: ['done', 'the bond holds'],
  challenge: ['held', 'a proof of work was asked for first'],
  synced: ['done', 'they were taken'],
  typed: ['answered', 'it was answered in person'],
  file: ['answered', 'it was released'],
  chunk: ['answered', 'it was sent'],
};

const CLOSINGS: Record<string, Ending> = {
  expired: ['expired', 'expired, and nothing was done'],
  void: ['refused', 'was withdrawn, since its asker had gone or lost the standing to ask'],
  unknown: ['failed', 'was being carried out when the node stopped, and was not tried again'],
};

const DELIVERIES: Record<string, string> = {
  waiting: 'its work was queued',
  connected: 'it was only a ping',
  'no-match': 'it matched no filter',
  inactive: 'the trigger was not enabled',
  duplicate: 'it had come before',
  unreadable: 'it could not be read',
  capped: "the trigger's cap was reached",
};

function actorOf(store: Store, actor: string): string {
  const { kind } = principalOf(actor);
  if (kind === 'trigger') return `The trigger ${actor.slice(TRIGGER_SUBJECT.length)}`;
  const run = kind === 'agent' && store.runs.of(actor);
  if (run) return `${run.agent}, in the run ${run.id},`;
  return kind === 'agent' ? 'An agent' : kind === 'owner' ? 'You' : 'Your node';
}

function describedAs(intent: string, { name, id, path }: Asked, peer: string | undefined): string {
  const description = findMethod(intent)?.description ?? intent.replaceAll('.', ' ');
  const subject = peer ?? name ?? path ?? id;
  const [clause = ''] = description.split(/[.,;:](?: |$)/);
  return clause.replace(/^./, (letter) => letter.toLowerCase()) + (subject ? ` (${subject})` : '');
}

function aboutOf(store: Store, { kind, actor, peer: id, resources, left, asked: given }: AuditRecord) {
  const asked = ((kind === 'sent' ? left : given) ?? {}) as Asked;
  const peer = id ? (store.peers.get(id)?.name ?? `a stranger (${id.slice(0, 8)})`) : undefined;
  const path = resources[0] ?? asked['path'] ?? 'a path';
  // An agent reads its own records, and may have named another's card in one.
  const summary =
    actor === 'owner' && typeof asked['id'] === 'string' && store.cards.get(asked['id'])?.summary;
  const about = {
    card: `the card ${summary ? quoted(summary) : asked['id']}`,
    peer: peer ?? asked['peer'] ?? 'a peer',
    path: path === '.' ? 'the whole vault' : path,
  };
  return { asked, peer, about };
}

/** What a peer or an agent asked for, without who asked or what came of it. */
export function requestIn(store: Store, record: AuditRecord): string {
  const { asked, peer, about } = aboutOf(store, record);
  const { kind, intent } = record;
  if (kind === 'served') return `asked ${MESSAGES[intent]?.(asked, about)}`;
  return CALLS[intent]?.(asked, about) ?? describedAs(intent, asked, peer);
}

/** A record in words, with peers under the names that they have now. */
export function tell(store: Store, record: AuditRecord): Told {
  const { kind, actor, intent, decision, responseType, error } = record;
  const { asked, peer, about } = aboutOf(store, record);
  const who = actorOf(store, actor);
  const why = error ? ` ${ERROR_MEANINGS[error] ?? ''}` : '';
  const told = (outcome: Told['outcome'], text: string): Told => ({
    outcome,
    sentence: text.replace(/^a stranger/, 'A stranger') + why,
  });
  const wish = MESSAGES[intent]?.(asked, about);
  const [outcome, ending] = REPLIES[responseType ?? ''] ?? ['answered', 'an answer was sent'];

  if (kind === 'flood')
    return told(
      'refused',
      `${record.count} more from ${peer ?? 'strangers'} were turned away and only counted.`,
    );
  if (kind === 'sent') return told('sent', `${who} asked ${about.peer} ${wish ?? 'something'}.`);
  if (kind === 'received') {
    if (decision === 'deny') return told('failed', `No usable reply came from ${about.peer}.`);
    return error
      ? told('failed', `${about.peer} replied with an error.`)
      : told(outcome, `${about.peer} replied: ${ending.replace('the reply was that ', '')}.`);
  }
  if (intent === 'webhook') {
    const webhook = `A webhook came for the trigger ${asked['trigger']}`;
    const fate = DELIVERIES[responseType ?? ''];
    return error || !fate
      ? told('refused', `${webhook}, and was turned away.`)
      : told('done', `${webhook}, and ${fate}.`);
  }
  if (kind === 'served') {
    const asker = peer ?? (actor === 'stranger' ? 'a stranger' : who);
    const request = wish ? `${asker} asked ${wish}` : `${asker} sent a message`;
    if (error) return told('failed', `${request}, and was turned away.`);
    return told(outcome, `${request}, and ${ending.replace("the owner's", 'your')}.`);
  }
  if (intent === 'card.close') {
    const id = record.rule?.slice('card:'.length) ?? '';
    const [closed, how] = CLOSINGS[responseType ?? ''] ?? ['done', 'was closed'];
    return told(closed, `The card ${quoted(store.cards.get(id)?.summary ?? id)} ${how}.`);
  }
  if (NOTES[intent]) return { outcome: 'done', sentence: NOTES[intent](record, about.peer) };

  // A call that was turned away may not have had a readable input.
  const isUnread = error && findMethod(intent) && Object.keys(asked).length === 0;
  const deed = isUnread ? describedAs(intent, asked, peer) : requestIn(store, record);
  if (error) return told('failed', `${who} tried to ${deed}, but could not.`);
  if (decision === 'deny') return told('refused', `${who} asked to ${deed}, and it was refused.`);
  if (decision !== 'allow') return told('held', `${who} asked to ${deed}, and it was held for your word.`);
  return actor === 'owner'
    ? told('allowed', `You chose to ${deed}.`)
    : told('allowed', `${who} was allowed to ${deed}.`);
}
