import { join } from 'node:path';
import { ask, press } from '../../../test/support/guests.js';
import { codeOf, questionOn } from './furnish.js';

let turn = 0;

/** What stands in a row for `$NAME`. Each is made before the clock starts. */
export const BLANKS = {
  NEW: () => `new${turn++}`,
  NODE: ({ node }) => node.name,
  FOLDER: ({ node }) => node.folder,
  WORKSPACE: ({ workspace }) => workspace,
  RUN: ({ run }) => run,
  QUESTION: ({ texts }) => questionOn(texts[turn++ % 7]).replaceAll(/["'\\]/g, ''),
  CARD: async (site) => {
    const agent = await site.node.connectAsAgent();
    const actions = [{ type: 'command', text: `deploy ${turn++}` }];
    const { card } = await agent.call('toolcall.decide', { agent: 'claude', cwd: site.workspace, actions });
    agent.close();
    return card;
  },
  RULE: async ({ node }) =>
    (await node.call('rules.add', { effect: 'deny', kind: 'read', pattern: 'topic-2' })).rule.id,
  SAVED: ({ node, long }) => node.write('long.md', `${long}\nSaved ${turn++}.\n`) ?? '',
};

const each = (text) =>
  text
    .trim()
    .split(/\s*[|\n]\s*/)
    .map((words) => [words]);
const preview = (place) => async (page) => {
  await page.getByRole('button', { name: `Label of ${place}:` }).click();
  await page.getByRole('dialog').getByRole('combobox').selectOption('private');
};
const write =
  (path, name) =>
  ({ workspace, lines }) => [
    'Write',
    { file_path: join(workspace, path), content: codeOf(lines, name + turn++) },
  ];

/** Resolves with the exchange that the step begins on the guest's page. */
async function exchangeAfter(page, step) {
  const next = page.locator('article').nth(await page.locator('article').count());
  await step();
  return next;
}

const cited = async (exchange) => (await exchange).locator('summary').first();
const askAbout = (site, page) => cited(ask(page, BLANKS.QUESTION(site)));

async function askForFile(page) {
  const exchange = await exchangeAfter(page, () =>
    page.getByRole('button', { name: 'Ask for the file' }).last().click(),
  );
  await exchange.getByText('needs to approve').waitFor();
}

/** Leaves the long note's choices open. */
async function findLongNote(page) {
  const listing = await exchangeAfter(page, () => page.locator('header button').click());
  await listing.getByText('long.md').click();
}

/** For each interface, its acts: the words, and what else the interface needs, given the node. */
export const ROWS = {
  command: each('status | inbox | ask self "$QUESTION" | vault status | runs diff $RUN'),
  shell: each(`
    status | health | metrics | away --peek | config get | config set redact.contacts true | models | devices | backups
    inbox | inbox --all | approve $CARD | approve $CARD --always | deny $CARD
    ask self "$QUESTION" | ask self "$QUESTION" --as peer0 | search "$QUESTION" | list self --as peer0
    quote self long.md "$QUESTION" | ask bob "Where is the key?" | requests
    vault status | vault status --wait $SAVED | vault removed long.md | vault removed topic-1
    label topic-1 friends | label topic-3 friends --open | label . friends
    disclosures | told peer0 | unanswered
    peers | peers check | peers set peer1 trusted | invite | invite --guest $NEW | invites | relay status
    rules list | rules add ask snippet.read topic-1 | rules remove $RULE | assertions add peer0 topic-4
    check peer peer0 summary.read long.md | check command "cat big.js && make target1" --cwd $WORKSPACE
    review peer peer0 | review matrix | review request summary.read --peer peer0 --question "$QUESTION" | review record 50
    audit | audit --peer peer0 | audit --csv | audit verify | audit checkpoint
    runs | runs follow old0 | runs diff $RUN | workspaces list | agents list
    run scripted Hello --workspace $WORKSPACE
    tools list | tools show tool0 | tools enable tool0 | task self tool0 {}
    triggers list | triggers add $NEW --source github --note Hello | triggers enable hook0 | triggers deliveries | triggers test 1
    backup $FOLDER/$NEW
  `),
  friend: each(
    'ask $NODE "$QUESTION" | list $NODE | quote $NODE long.md "$QUESTION" | get $NODE long.md --out $FOLDER/$NEW | task $NODE tool0 {}',
  ),
  console: [
    ...each(`
      home | inbox | ask | peers | peers?told=peer0 | vault | vault?as=peer0 | runs | runs?run=old0 | runs?run=$RUN
      workspaces | agents | tools | triggers | triggers?trigger=hook0 | policy | policy?peer=peer0 | rules | audit | devices | settings
    `),
    ['vault, previewing a label', () => preview('topic-1')],
    ['vault, previewing a label on all', () => preview('the whole vault')],
  ],
  MCP: [
    ...each(
      'status | inbox | vault_status | rules_list | runs_list | tools_list | triggers_list | audit_list',
    ),
    ['ask', (site) => ({ peer: 'self', question: BLANKS.QUESTION(site) })],
    ['list', () => ({ peer: 'self' })],
    ['label', () => ({ path: `topic-2/note-${100 + (turn++ % 50)}.md`, sensitivity: 'private' })],
    ['label, for a card', () => ({ path: '.', sensitivity: 'public' })],
    ['rules_add', () => ({ effect: 'deny', kind: 'command', pattern: `deploy-${turn++}` })],
    ['check_command', ({ workspace }) => ({ text: 'npm test', cwd: workspace })],
  ],
  hook: [
    ['a command', () => ['Bash', { command: 'cat big.js | wc -l && make target1' }]],
    ['a command on many files', () => ['Bash', { command: 'wc -l *.js' }]],
    ['a search', ({ workspace }) => ['Grep', { pattern: 'old', path: workspace, glob: '*.js' }]],
    ['a read', ({ workspace }) => ['Read', { file_path: join(workspace, 'big.js') }]],
    ['a write', write('big.js', 'allowed')],
    [
      'a write by a command',
      ({ lines }) => ['Bash', { command: `cat > new.js <<'END'\n${codeOf(lines / 2, 'new')}END` }],
    ],
    ['a write, for a card', write('.env', 'asked')],
    [
      'a write that sorts, for a card',
      ({ workspace, lines }) => [
        'Write',
        {
          file_path: join(workspace, '.env'),
          content: `${codeOf(lines, 'old').split('\n').toSorted().join('\n')}${turn++}`,
        },
      ],
    ],
    [
      'many edits, for a card',
      ({ workspace, lines }) => [
        'MultiEdit',
        {
          file_path: join(workspace, '.env'),
          edits: Array.from({ length: lines / 40 }, (_, at) => ({
            old_string: ` old${at * 40} `,
            new_string: ` new${turn++} `,
          })),
        },
      ],
    ],
  ],
  guest: [
    ['ask', (site, page) => async () => (await askAbout(site, page)).waitFor()],
    [
      'browse',
      (_site, page) => async () =>
        (await cited(exchangeAfter(page, () => page.locator('header button').click()))).waitFor(),
    ],
    [
      'a passage',
      async (site, page) => {
        await findLongNote(page).then(() => press(page, 'Ask for a passage'));
        return async () => (await askAbout(site, page)).waitFor();
      },
    ],
    ['a file, until it waits', (_site, page) => findLongNote(page).then(() => () => askForFile(page))],
    [
      'a file, once approved',
      async ({ node }, page) => {
        await findLongNote(page).then(() => askForFile(page));
        await node.call('approve', { id: (await node.call('inbox')).items.at(-1).id });
        await page.evaluate(() => dispatchEvent(new Event('online')));
        const save = page.locator('article').last().getByRole('button', { name: 'Save' });
        await save.waitFor();
        return () => Promise.all([page.waitForEvent('download'), save.click()]);
      },
    ],
  ],
};
