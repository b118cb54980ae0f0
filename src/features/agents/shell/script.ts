import { type Command, type For, forEachChild, parse, type Redirection, type SyntaxNode } from 'unbash';
import { from, withHome } from '../../../system/real-path.ts';
import type { Surroundings, Part } from '../parts.ts';
import { marksRepository } from '../workspaces.ts';
import { assign, type Call, invoke } from './invocation.ts';
import { isDevice } from './operands.ts';
import { DEEPEST_NESTING, type Effort, isTooDeep, spend, expand, heredocText, UNKNOWN } from './words.ts';
import { SHELL } from './wrappers.ts';

interface Walk {
  source: string;
  home: string;
  variables: ReadonlyMap<string, string>;
  effort: Effort;
  parts: Part[];
  hasUnseenInput: boolean;
}

/** The folders that the shell may be in. A `cd` can fail, so there may be several. */
type Folders = string[];

const OTHER_ENVIRONMENT = /NODE_ENV=(?!test\b|development\b)/;

const fed = (walk: Walk): Walk => ({ ...walk, hasUnseenInput: true });
const withInputOf = (redirects: readonly Redirection[], walk: Walk): Walk =>
  redirects.some((each) => each.type !== 'Redirect' || each.operator.startsWith('<')) ? fed(walk) : walk;

const union = (...some: Folders[]): Folders => [...new Set(some.flat())];

function callAt(node: SyntaxNode, cwd: string, walk: Walk): Call {
  const written = walk.source.slice(node.pos, node.end);
  const add = (part: Part): void => {
    spend(walk.effort, 1 + (part.type === 'touch' ? part.path.length / 100 : 0));
    walk.parts.push({ ...part, written });
    if (part.type === 'touch' && part.isData && part.access === 'write' && marksRepository(part.path))
      add({ type: 'unclear', why: 'This file can make git take its folder for a repository.' });
  };
  const runScript = (text: string): boolean => visitText(text, cwd, walk).some((folder) => folder !== cwd);
  const { home, variables, effort, hasUnseenInput } = walk;
  return { cwd, home, variables, effort, hasUnseenInput, add, runScript };
}

function redirect(node: Redirection, call: Call): void {
  if (node.descriptor?.type === 'FileDescriptorVariable') assign(`${node.descriptor.name}=`, false, call);
  if (node.type !== 'Redirect' || !node.target) return;
  if (/^[<>]&$/.test(node.operator) && /^(\d+|-)$/.test(node.target.text)) return;
  const access = node.operator === '<' ? 'read' : 'write';
  for (const path of expand(node.target, call).filter((each) => !isDevice(each))) {
    if (path.includes(UNKNOWN))
      call.add({ type: 'unclear', why: 'A redirection is only known once it runs.' });
    else call.add({ type: 'touch', path: from(call.cwd, path), access, recursive: false, isData: true });
  }
}

function run(node: Command, call: Call): Folders {
  for (const each of node.redirects) redirect(each, call);
  for (const each of node.prefix) {
    if (each.type !== 'Assignment') continue;
    const isPlain = each.value.type === 'Word' && !each.index && !each.append;
    assign(isPlain ? `${each.name}=${each.value.value}` : each.name, node.name !== undefined, call);
  }
  if (!node.name) return [call.cwd];
  const words = [node.name, ...node.args].flatMap((word) =>
    word.type === 'Word' ? expand(word, call) : [word.text],
  );
  for (const input of SHELL.test(words[0] ?? '') ? node.redirects : []) {
    if (input.type !== 'Redirect')
      call.runScript(input.type === 'HereDoc' ? input.body.text : (input.target?.value ?? ''));
  }
  return invoke(words, call);
}

function visitChildren(node: SyntaxNode, folders: Folders, walk: Walk): Folders {
  let reached = folders;
  forEachChild(node, (child) => {
    reached = union(reached, visit(child, reached, walk));
  });
  return reached;
}

function visitFor(node: For, folders: Folders, walk: Walk): Folders {
  for (const word of node.wordlist ?? []) visit(word, folders, walk);
  const calls = folders.map((cwd) => callAt(node, cwd, walk));
  for (const call of calls) assign(`${node.name.value}=${UNKNOWN}`, false, call);
  const values = calls.flatMap((call) => node.wordlist?.flatMap((word) => expand(word, call)) ?? []);
  let reached = folders;
  for (const value of values.length > 0 ? values : [UNKNOWN]) {
    const variables = new Map([...walk.variables, [node.name.value, value]]);
    reached = union(reached, visit(node.body, reached, { ...walk, variables }));
  }
  return reached;
}

/** Adds the parts of a piece of syntax, and returns the folders that the shell may be in if it succeeds. */
function visit(node: SyntaxNode, folders: Folders, walk: Walk): Folders {
  spend(walk.effort, folders.length);
  const unclear = (why: string): void => callAt(node, '/', walk).add({ type: 'unclear', why });
  switch (node.type) {
    case 'Script':
      if ('errors' in node && node.errors?.length) unclear('The command cannot be parsed.');
      return visitChildren(node, folders, { ...walk, source: node.source ?? walk.source });
    case 'Command':
      visitChildren(node, folders, walk);
      return union(...folders.map((cwd) => run(node, callAt(node, cwd, withInputOf(node.redirects, walk)))));
    case 'Pipeline':
      return node.commands.reduce(
        (reached, each, index) => union(reached, visit(each, reached, index > 0 ? fed(walk) : walk)),
        folders,
      );
    case 'AndOr':
      if (node.operators.includes('||')) break;
      return union(
        ...node.commands.reduce(
          (trail, each) => [...trail, visit(each, trail.at(-1) ?? [], walk)],
          [folders],
        ),
      );
    case 'Redirected':
      for (const cwd of folders) for (const each of node.redirects) redirect(each, callAt(each, cwd, walk));
      return visitChildren(node, folders, withInputOf(node.redirects, walk));
    case 'For':
      return visitFor(node, folders, walk);
    case 'While': {
      const reached = visitChildren(node, folders, walk);
      if (reached.length > folders.length) unclear('The loop changes folder.');
      return reached;
    }
    case 'CommandExpansion':
    case 'ProcessSubstitution':
      spend(walk.effort, (node.end - node.pos) / 50);
      if (!node.script) unclear('A substitution cannot be parsed.');
      if (heredocText(node) === undefined)
        visitChildren(node, folders, node.text.startsWith('>') ? fed(walk) : walk);
      return folders;
    case 'Subshell':
      visitChildren(node, folders, walk);
      return folders;
    case 'Function':
    case 'Coproc':
    case 'Select':
      unclear('A function, coprocess or menu can change what later commands do.');
      break;
    // Bash evaluates the text of variables in all of these, and that text can hold commands.
    case 'ArithmeticFor':
    case 'ArithmeticCommand':
    case 'ArithmeticExpansion':
      if (!/^[\d\s$()+*/%-]*$/.test(walk.source.slice(node.pos, node.end)))
        unclear('Arithmetic can run commands.');
      break;
    case 'ParameterExpansion':
      if (!/^\$\{(\w+((:?-|##?|%%?).*)?|PIPESTATUS\[\d\])\}$/s.test(node.text))
        unclear('An expansion can run commands.');
      break;
    case 'TestBinary':
      if (
        /^-(eq|ne|lt|le|gt|ge)$/.test(node.operator) &&
        !/^(\d|\$\?)+$/.test(node.left.text + node.right.text)
      ) {
        unclear('Arithmetic can run commands.');
      }
      break;
    case 'TestUnary':
      for (const call of /^-[nz]$/.test(node.operator) ? [] : folders.map((cwd) => callAt(node, cwd, walk))) {
        invoke(['test', node.operator, ...expand(node.operand, call)], call);
      }
      break;
    default:
  }
  return visitChildren(node, folders, walk);
}

function visitText(source: string, cwd: string, walk: Walk): Folders {
  spend(walk.effort, 50 + source.length / 50);
  if (isTooDeep(source)) {
    walk.parts.push({
      type: 'unclear',
      why: `The command nests brackets over ${DEEPEST_NESTING} deep, too deep to judge.`,
    });
    return [cwd];
  }
  return visit(parse(source), [cwd], { ...walk, source, variables: new Map() });
}

/** Where a command is not understood, any piece of it that looks like a path may be one. */
function loosePaths(text: string, { cwd, userHome }: Surroundings): Part[] {
  const pieces = text
    .replaceAll(/["'\\]/g, '')
    .replaceAll(/\$HOME\b|\$\{HOME\}/g, '~')
    .split(/[\s;&|<>()=,`]+/);
  return [...new Set(pieces)]
    .filter((piece) => /^(~|\.\.)\/|^\.?\w[^/]*\//.test(piece) && piece.length < 1024)
    .slice(0, 200)
    .map((piece) => ({
      type: 'touch',
      path: from(cwd, withHome(piece, userHome)),
      access: 'read',
      recursive: false,
    }));
}

/** Everything that a shell command would run and touch, and whatever in it cannot be understood. */
export function partsOfCommand(text: string, surroundings: Surroundings, effort: Effort): Part[] {
  const parts: Part[] = [{ type: 'text', text }];
  if (text.includes(UNKNOWN)) parts.push({ type: 'unclear', why: 'The command holds a null character.' });
  try {
    visitText(text, surroundings.cwd, {
      source: text,
      home: surroundings.userHome,
      variables: new Map(),
      effort,
      parts,
      hasUnseenInput: OTHER_ENVIRONMENT.test(text.replaceAll(/["'\\]/g, '')),
    });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    parts.push({ type: 'unclear', why: 'The command is too large or too deeply nested to judge.' });
  }
  return parts.some(({ type }) => type === 'unclear') ? [...parts, ...loosePaths(text, surroundings)] : parts;
}
