import type { Conditions, Handlers } from '../../gate/call.ts';
import { withoutSecrets } from '../../policy/redaction.ts';
import type { Targets } from '../../protocol/catalog/method.ts';
import type { TOOL_METHODS, ToolSummary } from '../../protocol/catalog/tools.ts';
import { NuncioError } from '../../protocol/errors.ts';
import type { Tool } from '../../store/tools.ts';
import { newId } from '../../system/random-id.ts';
import { SELF } from '../peers/asking.ts';
import { type Asking, resultOf, resultOfSent } from '../peers/outbox.ts';
import { runTool } from './task.ts';

function summaryOf({ name, manifest, hash, isEnabled, author }: Tool): ToolSummary {
  return { name, description: manifest.description, hash, isEnabled, author };
}

export const toolConditions: Conditions<Asking, typeof TOOL_METHODS> = {
  task: (_core, { peer }) => peer === SELF,
};

export const toolHandlers: Handlers<Asking, typeof TOOL_METHODS> = {
  'tools.add': ({ store }, { manifest, code }, caller) => ({
    tool: summaryOf(store.tools.draft(manifest, code, caller.id)),
  }),

  'tools.list': ({ store }) => ({ tools: store.tools.all().map(summaryOf) }),

  'tools.show'({ store }, { name }) {
    const tool = store.tools.resolve(name);
    return { tool: summaryOf(tool), manifest: tool.manifest, code: tool.code };
  },

  'tools.enable'({ store }, { name, hash = '' }) {
    if (!store.tools.resolve(name).hash.startsWith(hash))
      throw new NuncioError(
        'target-changed',
        `${name} has another hash.`,
        `Read it again: nuncio tools show ${name}`,
      );
    return { tool: summaryOf(store.tools.setEnabled(name, true)) };
  },

  'tools.disable': ({ store }, { name }) => ({ tool: summaryOf(store.tools.setEnabled(name, false)) }),

  'tools.remove'({ store }, { name }) {
    store.tools.remove(name);
    // Another tool may take the name. It inherits the restrictions, and no grant.
    for (const { id, effect, kind, pattern } of store.rules.withHits())
      if (effect === 'allow' && kind === 'task.submit' && pattern === name) store.rules.remove(id);
    return {};
  },

  async task(core, { peer, tool, input }, caller) {
    if (peer === SELF) {
      const { request, reply } = await runTool(core.conversations, caller, tool, input);
      return resultOf(request, SELF, reply);
    }
    // The input leaves the machine, so a key that was pasted into it stays behind.
    const body = { request: newId(8), tool, input: withoutSecrets(input) };
    const author = caller.onBehalfOf ?? caller.id;
    const recipient = core.store.peers.resolve(peer);
    const sent = await core.outbox.post(recipient, { intent: 'task.submit', body }, author, null);
    return resultOfSent(core, sent);
  },
};

export const toolTargets = {
  tool: ({ store }, { name }: { name: string }) => {
    const { manifest, code, hash } = store.tools.resolve(name);
    return { shown: `Manifest:\n${JSON.stringify(manifest, null, 2)}\n\nCode:\n${code}`, bound: hash };
  },
} satisfies Targets<Asking>;
