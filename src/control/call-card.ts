import { hash } from 'node:crypto';
import type { Core } from '../actors/core.ts';
import { withoutSecrets } from '../actors/served-record.ts';
import { isAgent, nameOf, subjectOf } from '../actors/standing.ts';
import { decideQuestion } from '../harness/surroundings.ts';
import { findMethod } from '../protocol/catalog/catalog.ts';
import type { Described, Method } from '../protocol/catalog/method.ts';
import { NuncioError } from '../protocol/errors.ts';
import type { Card } from '../store/cards.ts';
import { callTitle } from './call-title.ts';
import { TARGETS } from './targets.ts';

const FREE_TEXT = ['question', 'note', 'input', 'prompt', 'command', 'env'];

/** The answer to an agent's call that only the owner may make. */
export class CardRaised extends NuncioError {
  readonly card: string;

  constructor({ id }: Card) {
    super(
      'approval-required',
      `Nothing has happened yet: this needs the owner, and waits as card ${id}.`,
      `The owner answers with "nuncio approve ${id}". "nuncio wait ${id}" waits for that. Do not look for another way round.`,
    );
    this.card = id;
  }
}

const without = (input: Record<string, unknown>, fields: string[] = []): Record<string, unknown> =>
  Object.fromEntries(Object.entries(input).filter(([key]) => !fields.includes(key)));

export function inputForAudit({ secrets, unaudited }: Method, input: Record<string, unknown>): unknown {
  return withoutSecrets(without(without(input, secrets), unaudited));
}

const describeTarget = (core: Core, method: Method, input: unknown): Described =>
  TARGETS[method.target!](core, input as never);
const fingerprintOf = (target: Described): string => hash('sha256', JSON.stringify(target));

function standingQuestion(core: Core, asker: string, peer: string): Card['always'][number] {
  const pattern = core.store.peers.resolve(peer).id;
  const overrides = decideQuestion(core, asker, pattern).rules.filter((rule) => !rule.includes(':'));
  return { effect: 'allow', kind: 'question', pattern, subject: subjectOf(core.store, asker), overrides };
}

export function raiseCallCard(
  core: Core,
  asker: string,
  name: string,
  method: Method,
  given: Record<string, unknown>,
): Card {
  // A card is answered on a running node, where this could only fail.
  if (name === 'config.set' && given['key'] === 'vault')
    throw new NuncioError(
      'owner-only',
      'Only the owner can change the vault, and only while the node is down.',
      'Ask the owner to run "nuncio down", "nuncio config set vault FOLDER" and "nuncio up".',
    );
  const input = without(given, method.secrets);
  // A key that was pasted into free text would not be sent, so it is not kept either.
  for (const field of FREE_TEXT) if (field in input) input[field] = withoutSecrets(input[field]);
  const target = describeTarget(core, method, input);
  const who = isAgent(asker) ? 'An agent' : `Your device ${nameOf(core.store, asker)}`;
  return core.approvals.raise({
    kind: 'call',
    asker,
    summary: callTitle(who, name, method, inputForAudit(method, input) as typeof input),
    call: { method: name, input },
    reason: `Only the owner may do this. ${method.description}`,
    shows: target.shown ? [{ title: 'Now', text: target.shown }] : [],
    always: name === 'ask' || name === 'list' ? [standingQuestion(core, asker, input['peer'] as string)] : [],
    needs: method.secrets ?? [],
    ...(method.needsPassphrase && { needsPassphrase: true }),
    fingerprint: fingerprintOf(target),
  });
}

/** The fingerprint that the card would have if it were raised now; nothing, if its target is gone. */
export function callFingerprint(core: Core, { call }: Pick<Card, 'call'>): string | undefined {
  try {
    return fingerprintOf(describeTarget(core, findMethod(call.method)!, call.input));
  } catch (error) {
    if (error instanceof NuncioError) return undefined;
    throw error;
  }
}
