import { moveTrigger } from '../../actors/triggers.ts';
import type { Handlers } from '../../gate/call.ts';
import { OWNER } from '../../gate/principal.ts';
import type { TriggerEvent } from '../../machines/trigger.ts';
import { millisecondsIn } from '../../protocol/catalog/method.ts';
import type { TriggerTrial, TriggerView, TRIGGER_METHODS } from '../../protocol/catalog/triggers.ts';
import { NuncioError, invalidInput, noSuch } from '../../protocol/errors.ts';
import { TRIGGER_SUBJECT } from '../../protocol/terms.ts';
import { type TriggerDefinition, TRIGGER_LIMITS } from '../../protocol/triggers.ts';
import type { SignedRequest } from '../../store/delivery-bodies.ts';
import type { Trigger } from '../../store/triggers.ts';
import { unlessFailing } from '../../system/unless-failing.ts';
import { agentNamed } from '../agents/presets.ts';
import { registeredWorkspace } from '../agents/workspaces.ts';
import { EVENT_HEADERS, parseAhead } from './events.ts';
import { assessVerified, keysOf, logDelivery, type Assessment } from './receive.ts';
import { removeSecrets, secretsFor, storeSecret, signatureFault } from './signatures.ts';
import { type Triggering, plannedWork, workOnDeliveries } from './work.ts';

function checkDefinition({
  note,
  tool,
  input,
  agent,
  workspace,
  prompt,
  guard,
  local,
}: TriggerDefinition): void {
  if ([note, tool, agent].filter((work) => work !== undefined).length !== 1)
    throw invalidInput('Give one of --note, --tool and --agent.');
  if ([workspace, prompt].some((part) => (part === undefined) !== (agent === undefined)))
    throw invalidInput('--agent, --workspace and --prompt go together.');
  if ((guard || local) && agent === undefined) throw invalidInput('--guard and --local go with --agent.');
  if (input !== undefined && tool === undefined) throw invalidInput('--input goes with --tool.');
  if (input !== undefined && unlessFailing(() => JSON.parse(input) as unknown) === undefined)
    throw invalidInput('input: that is not valid JSON');
}

function move(core: Triggering, trigger: Trigger, event: TriggerEvent): { trigger: TriggerView } {
  const moved = moveTrigger(core.store, trigger, event, ({ agent, workspace }) => {
    if (agent) agentNamed(core, agent);
    if (workspace) registeredWorkspace(core, workspace);
  });
  return { trigger: viewOfTrigger(core, moved) };
}

function viewOfTrigger(
  { store }: Triggering,
  { name, state, definition, secretSetAt }: Trigger,
): TriggerView {
  const isListening = store.settings.get('webhooks.listen') !== '';
  const publicUrl = store.settings.get('webhooks.publicUrl').replace(/\/+$/, '');
  const base = publicUrl || (isListening && store.facts.get('webhookUrl'));
  const steps = [
    !isListening && 'Turn the listener on: nuncio config set webhooks.listen 127.0.0.1:4748',
    !publicUrl &&
      'For a sender on the internet, expose the listener and name its address: nuncio config set webhooks.publicUrl https://…',
    secretSetAt === null &&
      `Give the sender the payload URL and a long random secret, and set the same here: nuncio triggers secret ${name}`,
    (state === 'draft' || state === 'paused') && `Enable it: nuncio triggers enable ${name}`,
  ];
  return {
    name,
    state,
    definition,
    hasSecret: secretSetAt !== null,
    url: base ? `${base}/${name}` : null,
    steps: steps.filter((step) => step !== false),
  };
}

async function assessStored(
  core: Triggering,
  numberOrId: string,
): Promise<Assessment & { trigger: Trigger; request: SignedRequest }> {
  const { deliveries, triggers } = core.store;
  const delivery = deliveries.find(numberOrId);
  if (!delivery) throw noSuch(`delivery ${numberOrId}`, 'triggers deliveries');
  const request = deliveries.bodies.get(delivery.number);
  if (!request)
    throw new NuncioError(
      'not-found',
      `No body is stored for delivery ${numberOrId}.`,
      'Rejected ones are not kept. Send it again from its source.',
    );
  const trigger = triggers.resolve(delivery.trigger);
  const secrets = await secretsFor(core, trigger);
  const fault = signatureFault(trigger.definition.source, secrets, request, delivery.time);
  if (!fault) await parseAhead(request);
  return {
    trigger,
    request,
    ...(fault
      ? { outcome: 'rejected', reason: fault }
      : assessVerified(core, trigger, request, delivery.number)),
  };
}

function trialOf({ definition }: Trigger, { outcome, reason, event }: Assessment): TriggerTrial {
  const wouldWork = event && (outcome === 'waiting' || outcome === 'inactive');
  return { outcome, reason, work: wouldWork ? plannedWork(definition, event) : undefined };
}

export const triggerHandlers: Handlers<Triggering, typeof TRIGGER_METHODS> = {
  'triggers.add'(core, { name, replace, ...definition }, caller) {
    const { triggers } = core.store;
    checkDefinition(definition);
    const earlier = triggers.get(name);
    const isOwnDraft = earlier?.state === 'draft' && earlier.author === caller.id;
    if (earlier && !isOwnDraft && !replace)
      throw invalidInput(
        `There is a trigger named ${name} already. Nothing was changed.`,
        'Choose another name, or overwrite it with --replace.',
      );
    // Sources decode a secret differently: read as base64, a good one may come to a short key, or none.
    if (earlier?.secretSetAt && earlier.definition.source !== definition.source)
      throw invalidInput(
        `The secret of ${name} is for ${earlier.definition.source}.`,
        'For another source, add another trigger.',
      );
    if (!earlier && triggers.all().length >= TRIGGER_LIMITS.triggers)
      throw new NuncioError('denied', `There are already ${TRIGGER_LIMITS.triggers} triggers.`);
    const trigger: Trigger = {
      name,
      state: 'draft',
      secretSetAt: null,
      overlapUntil: null,
      ...earlier,
      definition,
      author: caller.id,
    };
    return move(core, trigger, { type: caller.kind === 'owner' ? 'EDITED_BY_OWNER' : 'EDITED_BY_AGENT' });
  },

  'triggers.list': (core, _input, caller) => ({
    triggers: core.store.triggers
      .all()
      .filter(({ author }) => [OWNER.id, author].includes(caller.id))
      .map((each) => viewOfTrigger(core, each)),
  }),

  async 'triggers.secret'(core, { name, secret, overlap }) {
    const { triggers } = core.store;
    if (secret === '') throw invalidInput('The secret is empty.');
    await storeSecret(core, triggers.resolve(name), secret, overlap !== undefined);
    return () => {
      const trigger = {
        ...triggers.resolve(name),
        secretSetAt: Date.now(),
        overlapUntil: overlap ? Date.now() + millisecondsIn(overlap) : null,
      };
      return move(core, trigger, { type: 'SECRET_SET' });
    };
  },

  'triggers.enable'(core, { name }) {
    const trigger = core.store.triggers.resolve(name);
    return move(core, trigger, { type: 'ENABLE', hasSecret: trigger.secretSetAt !== null });
  },

  'triggers.pause': (core, { name }) => ({
    name,
    state: move(core, core.store.triggers.resolve(name), { type: 'PAUSE' }).trigger.state,
  }),

  async 'triggers.remove'(core, { name }) {
    const { triggers, rules } = core.store;
    await removeSecrets(core, triggers.resolve(name).name);
    return () => {
      triggers.remove(name);
      for (const rule of rules.withHits()) if (rule.subject === TRIGGER_SUBJECT + name) rules.remove(rule.id);
      return {};
    };
  },

  'triggers.deliveries': ({ store }, { name, last }) => ({
    deliveries: store.deliveries.latest(name, last).toReversed(),
  }),

  async 'triggers.test'(core, { delivery }) {
    const assessed = await assessStored(core, delivery);
    return trialOf(assessed.trigger, assessed);
  },

  'triggers.try'(core, { name, event, payload }) {
    const trigger = core.store.triggers.resolve(name);
    const headers = Object.fromEntries(Object.values(EVENT_HEADERS).map((header) => [header, event]));
    return trialOf(trigger, assessVerified(core, trigger, { headers, body: Buffer.from(payload) }));
  },

  async 'triggers.replay'(core, { delivery }) {
    const { trigger, request, ...assessed } = await assessStored(core, delivery);
    if (assessed.outcome === 'rejected') throw new NuncioError('bad-signature', assessed.reason);
    const { database, deliveries } = core.store;
    return () => {
      if (assessed.outcome === 'waiting') deliveries.remember(trigger.name, keysOf(trigger, request));
      const number = deliveries.markReplay(logDelivery(core, trigger, request, assessed));
      database.afterCommit(() => workOnDeliveries(core));
      return { number, outcome: assessed.outcome, reason: assessed.reason };
    };
  },
};
