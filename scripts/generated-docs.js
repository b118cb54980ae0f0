import { Credentials } from '../src/clients/cli/invocation.ts';
import { buildProgram } from '../src/clients/cli/program.ts';
import { graphs } from '../src/machines/graphs.ts';
import { mermaidOf } from '../src/machines/mermaid.ts';
import { METHODS } from '../src/protocol/catalog/catalog.ts';
import { ERROR_MEANINGS } from '../src/protocol/errors.ts';
import { SETTINGS } from '../src/protocol/settings.ts';

const FOR_AGENTS = {
  card: 'a card',
  conditional: 'a card, unless harmless',
  allowed: 'allowed',
  refused: 'refused',
};

const cell = (text) => text.replaceAll('|', '\\|');
const table = (headings, rows) =>
  [headings, headings.map(() => '---'), ...rows].map((row) => `| ${row.map(cell).join(' | ')} |`).join('\n');

/** A word that only leads to subcommands has nothing to say beyond its summary, and gets no row. */
function* commandsIn(commands, prefix = []) {
  for (const command of commands) {
    const words = [...prefix, command.name()];
    if (command.description() !== command.summary() || command.commands.length === 0)
      yield { words: words.join(' '), command };
    yield* commandsIn(command.commands, words);
  }
}

function commandRow({ words, command }) {
  const [name, method] = METHODS.find(([, each]) => each.command?.words === words) ?? [];
  const given = command.registeredArguments.map((each) =>
    each.required ? each.name().toUpperCase() : `[${each.name().toUpperCase()}]`,
  );
  const usage = [
    words,
    ...given,
    ...command.options.map((option) => (option.mandatory ? option.long : `[${option.long}]`)),
  ].join(' ');
  return [
    `\`${usage}\``,
    command.description(),
    name ? `\`${name}\`` : '',
    method ? FOR_AGENTS[method.agents] : '',
  ];
}

function commandsPage() {
  const { commands } = buildProgram(new Credentials(), () => {});
  const groups = [...Map.groupBy(commands, (command) => command.helpGroup())].map(([heading, members]) => {
    const rows = [...commandsIn(members)].map(commandRow);
    return `### ${heading.replace(/:$/, '')}\n\n${table(['Command', 'Does', 'Method', 'From an agent'], rows)}`;
  });
  const bare = METHODS.filter(([, method]) => !method.command).map(([name, method]) => [
    `\`${name}\``,
    method.description,
    FOR_AGENTS[method.agents],
  ]);
  const preset = (schema) => JSON.stringify(schema.safeParse(undefined).data);
  const settings = Object.entries(SETTINGS).map(([key, schema]) => [
    `\`${key}\``,
    preset(schema) ? `\`${preset(schema)}\`` : '',
    schema.description,
  ]);
  return `# Commands, settings and errors

\`npm run docs\` writes this page from the method catalog. \`--help\` explains each command's options, and
\`nuncio schema\` gives each method's input and output.

Every command takes \`--home DIR\` (default \`$NUNCIO_HOME\`, or \`~/.nuncio\`) and \`--json\`. With \`--json\`, a failure is
\`{"error":{"code","message"}}\` on standard output. The exit status is 0 done, 1 refused or failed, 2 wrong usage,
3 node not running, 4 waiting for an owner or an offline peer.

## Commands

${groups.join('\n\n')}

## Methods without a command

${table(['Method', 'Does', 'From an agent'], bare)}

## Settings

${table(['Key', 'Default', 'Meaning'], settings)}

## Error codes

${table(
  ['Code', 'Meaning'],
  Object.entries(ERROR_MEANINGS).map(([code, meaning]) => [`\`${code}\``, meaning]),
)}
`;
}

function machineSection(graph) {
  const states = graph.states.map(({ name, description }) => [`\`${name}\``, description]);
  return `## The ${graph.name} machine

${graph.description}

\`\`\`mermaid
${mermaidOf(graph)}
\`\`\`

${table(['State', 'Meaning'], states)}
`;
}

function machinesPage() {
  return `# State machines and policy review

\`npm run docs\` writes this page from the definitions that the node runs. \`nuncio machines [NAME]\` prints the
same Mermaid, and the console's Policy page draws them with live counts.

![A traced request on the Policy page](../images/visualizer.png)

## Reviewing the policy

These are the owner's alone, and none of them changes anything.

| To see | Use | Limits |
| --- | --- | --- |
| A past request's path, and what decided | \`review record N\` | A rule that is gone is named only by its id. |
| A made-up request's path | \`review request\` | Only a question from a bonded peer or an agent is drafted and held against the budget. |
| Who may do what to which folder | \`review matrix\` | 50 folders and 30 peers at a time. |
| What a label or a rule would change | The console, before saving | It replays the last 1,000 requests and 200 calls of agents, each once, on the documents that they named or drew on. It does not search again, and what was told stays free of the budget. An agent's search counts as a read of its folder, and its questions to peers count only if they raised a card. |

${graphs().map(machineSection).join('\n')}`;
}

/** Each page that is made from the code, by its path. A test checks that they are current. */
export function generatedDocs() {
  return { 'docs/reference/commands.md': commandsPage(), 'docs/reference/machines.md': machinesPage() };
}
