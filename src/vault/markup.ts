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
