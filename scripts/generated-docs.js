import { Credentials } from '../src/cli/invocation.ts';
import { buildProgram } from '../src/cli/program.ts';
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

function* commandsUnder(parent, prefix = []) {
  for (const command of parent.commands) {
    const words = [...prefix, command.name()];
    if (!command.description().startsWith('See ')) yield { words: words.join(' '), command };
    yield* commandsUnder(command, words);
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
  const commands = [...commandsUnder(buildProgram(new Credentials(), () => {}))].map(commandRow);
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

${table(['Command', 'Does', 'Method', 'From an agent'], commands)}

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

/** Each page that is made from the code, by its path. A test checks that they are current. */
export function generatedDocs() {
  return { 'docs/commands.md': commandsPage() };
}
