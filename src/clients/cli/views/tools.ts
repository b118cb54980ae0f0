import { statSync } from 'node:fs';
import { format, join, parse as parsePath } from 'node:path';
import type { Arguments, Output } from '../../../protocol/catalog/catalog.ts';
import { invalidInput } from '../../../protocol/errors.ts';
import { parseJson } from '../../../protocol/parse.ts';
import type { ToolInput } from '../../../protocol/tools.ts';
import { TOOL_LIMITS } from '../catalog.baked.ts';
import type { Views } from '../define.ts';
import { readUserFile } from '../prompts.ts';
import { quote, say, table } from '../terminal.ts';
import { exitFor, showResult } from './asking.ts';

const shortHash = (hash: string): string => hash.slice(0, 12);

function readPart(path: string, what: string): string {
  const text = readUserFile(path, what);
  if (text.length > TOOL_LIMITS.codeCharacters)
    throw invalidInput(`${path} is over ${TOOL_LIMITS.codeCharacters} characters.`);
  return text;
}

/** The manifest is the JSON file beside the module, so reading it runs nothing. */
function readTool(path: string): Arguments<'tools.add'> {
  const module = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? join(path, 'tool.js') : path;
  const { dir, name, ext } = parsePath(module);
  if (ext === '.json')
    throw invalidInput(`${path} is a manifest.`, 'Name the module beside it, or its folder.');
  const code = readPart(module, "the tool's module");
  const manifestPath = format({ dir, name, ext: '.json' });
  const text = readPart(manifestPath, "the tool's manifest");
  try {
    return { code, manifest: JSON.parse(text) as Arguments<'tools.add'>['manifest'] };
  } catch (error) {
    throw invalidInput(`${manifestPath} is not valid JSON: ${(error as Error).message}`);
  }
}

function showState({ tool: { name, hash, isEnabled } }: Output<'tools.add'>): void {
  if (isEnabled) say(`${name} (${shortHash(hash)}) is enabled.`);
  else
    say(
      `${name} is disabled. The owner enables it with: nuncio tools enable ${name} --hash ${shortHash(hash)}`,
    );
}

export const toolViews: Views = {
  'tools.add': {
    show: showState,
    hidden: ['manifest', 'code'],
    extend: (command) =>
      void command.argument(
        '<path>',
        'A module NAME.js with NAME.json beside it, or a folder with tool.js and tool.json.',
      ),
    input: ({ path }) => readTool(path as string),
  },
  'tools.list': {
    show({ tools }) {
      if (tools.length === 0) return say('No tools yet. "nuncio tools add" drafts one.');
      table(
        ['name', 'state', 'hash', 'by', 'description'],
        tools.map((tool) => [
          tool.name,
          tool.isEnabled ? 'enabled' : 'disabled',
          shortHash(tool.hash),
          tool.author,
          tool.description,
        ]),
      );
    },
  },
  'tools.show': {
    show({ tool, manifest, code }) {
      say('Manifest');
      quote(JSON.stringify(manifest, null, 2));
      say('Code');
      quote(code);
      showState({ tool });
    },
  },
  'tools.enable': { show: showState },
  'tools.disable': { show: showState },
  'tools.remove': { show: () => say('Removed.') },
  task: {
    show: showResult,
    exit: exitFor,
    input: ({ peer, tool, input }) => ({
      peer,
      tool,
      input: parseJson(input as unknown as string, 'invalid-input') as ToolInput,
    }),
  },
};
