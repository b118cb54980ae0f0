import { createScanner, type Node } from '#jsonc-parser';

// The parser's own editing lays out the neighbouring lines anew. These two leave every other byte alone.

/** Puts a value first in an array or, with a key, in an object. */
export function prepend(text: string, container: Node, value: unknown, key?: string): string {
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
