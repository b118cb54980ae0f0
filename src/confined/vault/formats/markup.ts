import type { parseDocument } from 'htmlparser2';

export type MarkupNode = ReturnType<typeof parseDocument>['children'][number];
export type MarkupElement = Extract<MarkupNode, { attribs: unknown }>;

export function isElement(node: MarkupNode): node is MarkupElement {
  return 'attribs' in node;
}

/** The outermost elements with one of these names. */
export function outermost(nodes: MarkupNode[], ...names: string[]): MarkupElement[] {
  return nodes
    .filter(isElement)
    .flatMap((element) => (names.includes(element.name) ? [element] : outermost(element.children, ...names)));
}

/** The element at the end of this path of children. */
export function childAt(element: MarkupElement | undefined, ...path: string[]): MarkupElement | undefined {
  let found = element;
  for (const name of path) found = found?.children.filter(isElement).find((child) => child.name === name);
  return found;
}

/** The value of Word's property at this path: empty if it has none, undefined if it is not there. */
export function valueAt(element: MarkupElement | undefined, ...path: string[]): string | undefined {
  const found = childAt(element, ...path);
  return found && (found.attribs['w:val'] ?? '');
}

/** Word's switches are on by being there. */
export function isOn(value: string | undefined): boolean {
  return value !== undefined && !['0', 'false', 'off'].includes(value);
}

/** A style, and then those that it is based on. */
export function lineage(
  style: MarkupElement | undefined,
  parentOf: (style: MarkupElement) => MarkupElement | undefined,
): MarkupElement[] {
  const styles = new Set<MarkupElement>();
  for (let next = style; next && !styles.has(next); next = parentOf(next)) styles.add(next);
  return [...styles];
}
