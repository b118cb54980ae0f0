import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import {
  findNodeAtLocation,
  getNodeValue,
  parseTree,
  type Node,
  type ParseError,
  createScanner,
} from '#jsonc-parser';
import { NuncioError } from '../../protocol/errors.ts';
import type { HostName } from '../../protocol/hook-hosts.ts';
import { codexConfigBeside, restoreTerminals } from './codex-config.ts';
import { CANNOT_START, HOSTS } from './hook-entry.ts';

/** An agent's settings, edited in memory until `save`. */
export class SettingsFile {
  readonly #path: string;
  readonly #event: string;
  #text = '';

  constructor(path: string, event: string) {
    this.#path = path;
    this.#event = event;
    if (existsSync(path)) this.#text = this.#read();
    if (this.#text.trim() === '') this.#text += '{}\n';
    this.#containers();
  }

  /** The groups that hold a hook of Nuncio's, as JSON. */
  installed(): string[] {
    return this.#ownHooks().map((hook) => JSON.stringify(getNodeValue(hook.parent!.parent!.parent!)));
  }

  install(group: object): void {
    const [root, hooks, groups] = this.#containers();
    if (groups) this.#text = prepend(this.#text, groups, group);
    else if (hooks) this.#text = prepend(this.#text, hooks, [group], this.#event);
    else this.#text = prepend(this.#text, root, { [this.#event]: [group] }, 'hooks');
  }

  /** Containers that held nothing else go too. */
  uninstall(): void {
    for (let [node] = this.#ownHooks(); node; [node] = this.#ownHooks()) {
      if (node.parent!.children!.length === 1) node = node.parent!.parent!.parent!;
      while (node.parent!.children!.length === 1 && node.parent!.parent) node = node.parent!.parent;
      this.#text = remove(this.#text, node);
    }
  }

  /** Written in place, so that a link to the file and its permissions stay. */
  save(): void {
    this.#containers();
    try {
      mkdirSync(dirname(this.#path), { recursive: true });
      writeFileSync(this.#path, this.#text, { flush: true });
    } catch (error) {
      throw this.#refusal(`cannot be written (${(error as NodeJS.ErrnoException).code})`);
    }
  }

  #read(): string {
    if (!statSync(this.#path).isFile()) throw this.#refusal('is not a file');
    try {
      return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(readFileSync(this.#path));
    } catch {
      throw this.#refusal('cannot be read as UTF-8');
    }
  }

  #ownHooks(): Node[] {
    return (this.#containers()[2]?.children ?? [])
      .flatMap((group) => findNodeAtLocation(group, ['hooks'])?.children ?? [])
      .filter((hook) => String(findNodeAtLocation(hook, ['command'])?.value).includes(CANNOT_START));
  }

  #containers(): [root: Node, hooks: Node | undefined, groups: Node | undefined] {
    const errors: ParseError[] = [];
    const root = parseTree(this.#text.replace(/^\uFEFF/, ' '), errors);
    if (errors[0])
      throw this.#refusal(
        `is not valid JSON at line ${this.#text.slice(0, errors[0].offset).split('\n').length}`,
      );
    if (root?.type !== 'object') throw this.#refusal('does not hold a JSON object');
    const hooks = this.#member(root, 'hooks', 'object');
    return [root, hooks, hooks && this.#member(hooks, this.#event, 'array')];
  }

  #member(object: Node, key: string, type: Node['type']): Node | undefined {
    const [property, twin] = object.children!.filter(({ children }) => children![0]!.value === key);
    if (twin) throw this.#refusal(`has "${key}" twice`);
    const value = property?.children![1];
    if (value && value.type !== type) throw this.#refusal(`has a "${key}" that is not an ${type}`);
    return value;
  }

  #refusal(cause: string): NuncioError {
    return new NuncioError(
      'unusable-output',
      `${this.#path} ${cause}.`,
      'Nothing was changed. Mend it, and try again.',
    );
  }
}

// The parser's own editing lays out the neighbouring lines anew. These two leave every other byte alone.

/** Puts a value first in an array or, with a key, in an object. */
function prepend(text: string, container: Node, value: unknown, key?: string): string {
  const lineEnd = /\r\n|\n|\r/.exec(text)?.[0] ?? '\n';
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  let outer = '';
  for (let node = container.parent; node; node = node.parent) if (node.type !== 'property') outer += step;
  const lines = `\n${key ? `"${key}": ` : ''}${JSON.stringify(value, null, step)}`;
  const start = container.offset + 1;
  const ending = container.children?.length ? ',' : container.length === 2 ? lineEnd + outer : '';
  return text.slice(0, start) + lines.replaceAll('\n', lineEnd + outer + step) + ending + text.slice(start);
}

function withoutCommaAfter(text: string, { offset, length }: Node): string {
  const scanner = createScanner(text, true);
  scanner.setPosition(offset + length);
  scanner.scan();
  const at = scanner.getTokenOffset();
  return text[at] === ',' ? text.slice(0, at) + text.slice(at + 1) : text;
}

/** Takes out an element or a property, with the space before it and one comma. */
export function remove(text: string, node: Node): string {
  const previous = node.parent!.children!.findLast(({ offset }) => offset < node.offset);
  const rest = withoutCommaAfter(text, node);
  const before = rest.slice(0, node.offset);
  // The line break that ends a comment has to stay.
  const endsInComment = /\/\/[^\n"]*$/.test(before.trimEnd());
  const cut = (endsInComment ? before : before.trimEnd()) + rest.slice(node.offset + node.length);
  return rest === text && previous ? withoutCommaAfter(cut, previous) : cut;
}

/** Whether the file held one. */
export function removeHookFrom(file: string, agent: HostName): boolean {
  const settings = new SettingsFile(file, HOSTS[agent].event);
  if (settings.installed().length === 0) return false;
  settings.uninstall();
  settings.save();
  if (agent === 'codex') restoreTerminals(codexConfigBeside(file));
  return true;
}
