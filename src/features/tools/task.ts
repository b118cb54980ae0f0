import type { Conversations } from '../../actors/conversations.ts';
import type { CardDraft } from '../../gate/cards.ts';
import { disclosure } from '../../gate/disclosure.ts';
import { running } from '../../gate/parts.ts';
import type { Principal } from '../../gate/principal.ts';
import { type HeldReply, reasonFor, taskFingerprint } from '../../gate/request-card.ts';
import type { Serving } from '../../gate/served.ts';
import { nameOf, subjectOf } from '../../gate/standing.ts';
import { withoutSecrets } from '../../policy/redaction.ts';
import { ERROR_MEANINGS, NuncioError } from '../../protocol/errors.ts';
import { parse } from '../../protocol/parse.ts';
import type { ToolFailure, ToolInput } from '../../protocol/tools.ts';
import { type Reply, REQUEST_INTENTS } from '../../protocol/wire.ts';
import type { Store } from '../../store/store.ts';
import type { Tool } from '../../store/tools.ts';
import { newId } from '../../system/random-id.ts';
import type { Sharing } from '../sharing/parts.ts';
import { questionOf, gatherPassages } from './tool-passages.ts';

/** A tool's own words have not passed the exit gate, so only the owner reads them. */
function errorOf({ code, detail }: ToolFailure, who: Principal): NuncioError {
  const isShown = who.kind === 'owner' && detail !== '';
  return new NuncioError(code, isShown ? `${ERROR_MEANINGS[code]} ${withoutSecrets(detail)}` : undefined);
}

function taskCard(store: Store, who: Principal, tool: Tool, input: ToolInput, rules: string[]): CardDraft {
  const queries = tool.manifest.capabilities.vault.map(
    (query) =>
      `${JSON.stringify(questionOf(query, input))} in ${query.path ?? 'the vault'}, up to ${query.passages} passages`,
  );
  const overrides = store.rules.current().flatMap(({ id }) => (rules.includes(id) ? id : []));
  return {
    kind: 'request',
    asker: who.id,
    summary: `${nameOf(store, who.id)} asks to run the tool ${tool.name}`,
    call: { method: 'task.submit', input: { tool: tool.name, input } },
    reason: reasonFor(rules),
    shows: [
      { title: 'Tool', text: `${tool.name} (${tool.hash.slice(0, 12)}): ${tool.manifest.description}` },
      { title: 'Input', text: JSON.stringify(input) },
      { title: 'Vault queries', text: queries.join('\n') || 'None.' },
    ],
    always: [
      { effect: 'allow', kind: 'task.submit', pattern: tool.name, subject: subjectOf(store, who), overrides },
    ],
    fingerprint: taskFingerprint(tool, input),
    held: { operation: 'task.submit', draft: null } satisfies HeldReply,
  };
}

export const task =
  (core: Sharing): Serving<'task.submit'> =>
  (attempt, received) => {
    const { store } = core;
    const { who } = attempt;
    const { tool: name, input: given } = received.message.body;
    // A card keeps no secret, and what runs must be what a card would show.
    const input = who.kind === 'owner' ? given : withoutSecrets(given);
    return disclosure(core, attempt, received, {
      wish: `asks to run the tool ${name}`,
      isCostly: true,
      cardBeforehand: (rules) => taskCard(store, who, store.tools.enabled(name)!, input, rules),

      // An input that does not fit costs no budget.
      async retrieve() {
        const tool = store.tools.enabled(name);
        if (!tool) return undefined;
        const { failure } = await running(core).processes.tools.call('validate', {
          schema: tool.manifest.input,
          input,
        });
        // The validator wrote this from the schema and the asker's own input, before any code ran.
        if (failure?.code === 'invalid-input')
          throw new NuncioError(
            failure.code,
            `The input does not fit the tool. ${withoutSecrets(failure.detail)}`,
          );
        if (failure) throw errorOf(failure, who);
        return { tool, ...(await gatherPassages(core, who, tool, input)) };
      },

      async answer({ tool, vault, uses }) {
        const job = { code: tool.code, outputSchema: tool.manifest.output, input, vault };
        const result = await running(core).processes.tools.call('run', job);
        if ('failure' in result) throw errorOf(result.failure, who);
        const fingerprint = taskFingerprint(tool, input);
        return { type: 'task', tool: name, toolHash: tool.hash, fingerprint, uses, output: result.output };
      },
    });
  };

/** Calls one of this node's tools for a local asker. `request` is what to wait on: the card, if there is one. */
export async function runTool(
  conversations: Conversations,
  who: Principal,
  tool: string,
  input: unknown,
  request = newId(8),
): Promise<{ reply: Reply; request: string }> {
  const body = parse(REQUEST_INTENTS['task.submit'], { request, tool, input }, 'invalid-input');
  const { result, card } = await conversations.serve(who, { message: { intent: 'task.submit', body } });
  return { reply: result.reply, request: card?.id ?? request };
}
