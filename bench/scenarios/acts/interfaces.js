import { exec, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { split } from 'shlex';
import manifest from '../../../package.json' with { type: 'json' };
import { openConsole } from '../../../test/support/browser.js';
import { openGuest, press } from '../../../test/support/guests.js';

const CLI = join(import.meta.dirname, '../../../dist/cli.js');

const withoutWait = (hook) => hook.replace(/ \d+(?= |$)/, ' 0');

function shellOn(node, cleanup) {
  const env = { NUNCIO_HOME: node.home.root, NUNCIO_PASSPHRASE_FILE: node.passphraseFile };
  const shell = spawn('sh', ['-c', 'exec "$0" "$1" shell 2>&1', process.execPath, CLI], { env });
  cleanup.defer(() => Promise.all([once(shell, 'exit'), shell.stdin.end()]));
  const lines = createInterface({ input: shell.stdout })[Symbol.asyncIterator]();
  // The version marks the end of what a command printed.
  return async (words) => {
    shell.stdin.write(`${words}\n--version\n`);
    for (let line; line !== manifest.version;) {
      line = (await lines.next()).value;
      if (line.startsWith('nuncio: ')) throw new Error(line);
    }
  };
}

/** Runs in the page. `drawn()` resolves once no call has been under way for three frames. */
function watchCalls() {
  const { fetch } = globalThis;
  let [open, latest, failure] = [0, 0];
  globalThis.fetch = async (path, options) => {
    if (path !== '/rpc') return fetch(path, options);
    open += 1;
    const answer = await fetch(path, options)
      .then((response) => response.json())
      .catch((error) => ({ error }));
    failure ??= answer.error?.message;
    [open, latest] = [open - 1, latest + 1];
    return { ok: true, json: async () => answer };
  };
  globalThis.drawn = async () => {
    const late = performance.now() + 30_000;
    for (let [quiet, seen] = [0, latest]; quiet < 3; seen = latest) {
      if (performance.now() > late) throw new Error('The page never came to rest.');
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      quiet = open === 0 && seen === latest ? quiet + 1 : 0;
    }
    if (failure) throw new Error(failure);
  };
}

/** Each opens one way into a node, and returns how to do an act there. An act that fails, fails the run. */
export const INTERFACES = {
  command:
    ({ node }) =>
    async (words) => {
      const { status, stderr } = await node.cli(split(words));
      if (status !== 0) throw new Error(stderr);
    },

  shell: ({ node }, { cleanup }) => shellOn(node, cleanup),

  friend: ({ bob }, { cleanup }) => shellOn(bob, cleanup),

  async console({ node }, { cleanup, browser }) {
    const { page, context } = await openConsole(await browser(), node, { hash: '/devices' });
    cleanup.defer(() => context.close());
    await page.evaluate(watchCalls);
    const show = (address) =>
      page.evaluate((to) => ((location.hash = `#/${to}`), globalThis.drawn()), address);
    const act = async (address, more) => {
      await show(address.split(',')[0]);
      if (more) await more(page).then(() => page.evaluate(() => globalThis.drawn()));
    };
    return Object.assign(act, { reset: (address) => show(address === 'devices' ? 'agents' : 'devices') });
  },

  async MCP({ node }, { cleanup }) {
    const client = new Client({ name: 'bench', version: '1' });
    const args = [CLI, 'mcp', '--home', node.home.root];
    await client.connect(new StdioClientTransport({ command: process.execPath, args }));
    cleanup.defer(() => client.close());
    return async (words, input = {}) => {
      const { isError, content } = await client.callTool({ name: words.split(',')[0], arguments: input });
      if (isError) throw new Error(content[0].text);
    };
  },

  hook:
    ({ hook, workspace: cwd }) =>
    async (_title, [tool_name, tool_input]) => {
      const { promise, resolve } = Promise.withResolvers();
      const child = exec(withoutWait(hook), { env: {} }, (error, _, stderr) => resolve(error && stderr));
      child.stdin.end(JSON.stringify({ cwd, tool_name, tool_input }));
      const refusal = await promise;
      if (refusal !== null && !refusal.includes('waits for the owner')) throw new Error(refusal);
    },

  async guest(site, { cleanup, browser }) {
    const { link } = await site.node.call('invite', { guest: 'gail' });
    const { page, context } = await openGuest(await browser(), link);
    cleanup.defer(() => context.close());
    await press(page, 'Start asking');
    await page.getByRole('textbox').waitFor();
    await site.node.call('rules.add', {
      effect: 'allow',
      kind: 'snippet.read',
      pattern: 'long.md',
      peer: 'gail',
    });
    return Object.assign((_title, steps) => steps(), { page });
  },
};
