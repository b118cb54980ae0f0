import { once } from 'node:events';
import { mkdirSync, writeFileSync, mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, parse as parsePath, resolve } from 'node:path';
import type { Arguments, MethodName, Output } from '../../../protocol/catalog/catalog.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { WHOLE_VAULT } from '../../../protocol/paths.ts';
import { MINUTE } from '../../../protocol/time.ts';
import type { Client } from '../../../system/control-client.ts';
import { newId } from '../../../system/random-id.ts';
import { VIEWS } from '../catalog-commands.ts';
import type { Define, View } from '../define.ts';
import { download } from '../download.ts';
import { Credentials, Invocation, loadCore } from '../invocation.ts';
import { count, say, styled } from '../terminal.ts';
import { withProgress } from '../views/vault.ts';
import { startInBackground } from './up.ts';

const NOTES = {
  'cabin/arriving.md': `# Arriving at the cabin

The last bus from the station leaves at 18:40, and stops by the red boathouse.
From there it is ten minutes on foot, uphill.

The wifi network is called Birchwood, and the wifi password is otter-lantern-42.

Turn the water on at the blue valve under the kitchen sink. In winter, let it run for a minute.
`,
  'cabin/sauna.md': `# The sauna

It takes about 45 minutes to heat. Use the birch logs from the left stack; those on the right are still damp.
Leave the door open afterwards, so that the benches dry.
`,
  'diary/selling.md': `# Selling up

The estate agent valued the house at 210,000. Nobody is to know before spring.
`,
};

const DEMO_STORY = {
  sharedFolder: 'cabin',
  question: 'What is the wifi network at the cabin called?',
  privateQuestion: 'What did the estate agent value the house at?',
};

function writeDemoVault(folder: string): string {
  for (const [path, text] of Object.entries(NOTES)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

interface DemoNode {
  name: string;
  client: Client;
  passphrase: string;
}

/** A real node in a throwaway folder, on loopback. It stops with `cleanup`, or when this process ends. */
async function startDemoNode(
  cleanup: AsyncDisposableStack,
  folder: string,
  name: string,
  vault?: string,
): Promise<DemoNode> {
  const passphrase = newId(16);
  const invocation = new Invocation({ home: join(folder, name) }, new Credentials(passphrase));
  await (await loadCore()).initNode(invocation.home, { name, vault, passphrase, models: false });
  const offline = await invocation.connect({ worksOffline: true });
  await offline.call('config.set', { key: 'network.listen', value: ['/ip4/127.0.0.1/tcp/0'] });
  if (vault) await offline.call('config.set', { key: 'guests.listen', value: '127.0.0.1:0' });
  invocation.disconnect();
  const { child } = await startInBackground(invocation.home, 'attached');
  const ended = once(child, 'exit');
  cleanup.defer(async () => {
    invocation.disconnect();
    child.kill();
    await ended;
  });
  return { name, passphrase, client: await invocation.connect() };
}

interface Given {
  vault?: string;
  ask?: string;
  stay?: boolean;
}

/** Tells the story as it goes, showing each step as the command that a user would type. */
function narrator({ isJson }: Invocation) {
  return {
    tell: (text: string): void => {
      if (isJson) return;
      say();
      say(styled('bold', text));
    },
    step: async <Name extends MethodName>(
      node: DemoNode,
      typed: string,
      method: Name,
      input: Arguments<Name>,
      complete = (output: Output<Name>): Promise<Output<Name>> => Promise.resolve(output),
    ): Promise<Output<Name>> => {
      if (!isJson) say(styled('cyan', `${node.name}$ nuncio ${typed}`));
      const output = await complete(await node.client.call(method, input));
      if (!isJson) (VIEWS[method] as View<Name>).show(output);
      return output;
    },
  };
}

async function playRawFile(
  invocation: Invocation,
  { alice, bob }: Record<'alice' | 'bob', DemoNode>,
  path: string,
  out: string,
): Promise<void> {
  const { tell, step } = narrator(invocation);
  tell("Bob asks for the file itself. That always needs Alice's word.");
  const { outcome, request } = await step(bob, `get alice "${path}" --out ${out}`, 'get', {
    peer: 'alice',
    path,
    out,
  });
  if (outcome !== 'pending') return;

  tell('Her card says what would leave, and what an answer would have kept back.');
  const { id } = (await step(alice, 'inbox', 'inbox', {})).items.find(
    (card) => card.call.method === 'file.read',
  )!;
  await step(alice, `approve ${id}`, 'approve', { id });

  tell('Bob collects it. Each chunk is checked against what she approved.');
  await step(bob, `wait ${request}`, 'wait', { request }, (result) => download(bob.client, result, MINUTE));
}

async function playStory(invocation: Invocation, given: Given, cleanup: AsyncDisposableStack): Promise<void> {
  const { tell, step } = narrator(invocation);
  const folder = cleanup.use(mkdtempDisposableSync(join(tmpdir(), 'nuncio-demo-'))).path;
  const vault = given.vault ? resolve(given.vault) : writeDemoVault(join(folder, 'notes'));
  const shared = given.vault ? WHOLE_VAULT : DEMO_STORY.sharedFolder;

  tell('Alice and Bob each start a node. Both are on this machine, and are thrown away afterwards.');
  const alice = await startDemoNode(cleanup, folder, 'alice', vault);
  const bob = await startDemoNode(cleanup, folder, 'bob');
  const indexed = (
    await withProgress(alice.client, alice.client.call('vault.status', { wait: true }))
  ).files.filter((file) => file.state === 'indexed');
  if (indexed.length === 0)
    throw new NuncioError('unusable-vault', `${vault} holds no document that can be read.`);

  tell(`Alice's vault holds ${count(indexed.length, 'document')}, all private until she labels them.`);
  await step(alice, `label ${shared} friends`, 'label', { path: shared, sensitivity: 'friends' });

  tell('She invites Bob, and he joins.');
  const { invite } = await step(alice, 'invite', 'invite', {});
  await step(bob, `join ${invite.slice(0, 20)}…`, 'join', { invite });

  tell("Bob asks. Alice's node answers from what he may see, with any secret taken out.");
  const question =
    given.ask ??
    (given.vault ? parsePath(indexed[0]!.path).name.replaceAll(/[-_]/g, ' ') : DEMO_STORY.question);
  const answer = await step(bob, `ask alice "${question}"`, 'ask', { peer: 'alice', question });

  tell('Alice can read exactly what left.');
  const { records } = await step(alice, 'audit --peer bob --last 1', 'audit.list', { peer: 'bob', last: 1 });

  if (!given.vault) {
    tell('What is only in her diary looks to Bob as if it did not exist.');
    await step(bob, `ask alice "${DEMO_STORY.privateQuestion}"`, 'ask', {
      peer: 'alice',
      question: DEMO_STORY.privateQuestion,
    });
  }

  const [source] = answer.sources;
  if (source) await playRawFile(invocation, { alice, bob }, source.path, join(folder, 'received'));

  await step(alice, 'audit verify', 'audit.verify', {});

  tell("Alice's mum has no node. She needs only a link.");
  const { link } = await step(alice, 'invite --guest mum', 'invite', { guest: 'mum' });
  const { consoleUrl } = await alice.client.call('status', {});
  invocation.report({ question, ...answer, audit: records[0], link }, () => {});
  if (given.stay ?? (process.stdin.isTTY && process.stdout.isTTY && !invocation.isJson)) {
    tell(
      `Open the link, and ask as her. To be Alice, open ${consoleUrl} with the passphrase ${alice.passphrase}`,
    );
    tell('Press Enter to end the demo.');
    await new Promise((resolve) => process.stdin.once('data', resolve).once('end', resolve));
    process.stdin.destroy();
  } else tell('To open the link, run the demo in a terminal, or with --stay.');
  await cleanup.disposeAsync();
  tell('Both nodes have stopped, and their folders are gone. Make your own with: nuncio init --name NAME');
}

export function addDemo(define: Define): void {
  const about = {
    words: 'demo',
    description: 'Play the whole story on two throwaway nodes.',
    example: 'demo --vault ~/notes --ask "When is the boiler serviced?"',
  };
  define<Given>(about, async (invocation, given) => {
    await using cleanup = new AsyncDisposableStack();
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
      process.once(signal, () => void cleanup.disposeAsync().finally(() => process.exit(130)));
    await playStory(invocation, given, cleanup);
  })
    .option('--vault <dir>', "Use this folder as Alice's vault. It is only read.")
    .option('--ask <question>', "Bob's question.")
    .option(
      '--stay',
      "Keep the guest's link working until Enter is pressed. In a terminal, that is the default.",
    )
    .option('--no-stay', 'End with the story.');
}
