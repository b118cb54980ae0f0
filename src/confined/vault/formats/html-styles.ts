import { ElementType } from 'htmlparser2';
import { isElement, type MarkupElement, type MarkupNode } from './markup.ts';
import type { Look } from './runs.ts';

const HIDING_STYLE =
  /display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|mso-hide\s*:\s*all|(?:opacity|font-size)\s*:\s*0(?![.\d])/i;
const STRUCK_STYLE = /text-decoration(?:-line)?\s*:[^;]{0,80}line-through/i;
const BOLD_STYLE = /font-weight\s*:\s*(?:bold|[6-9]00)/i;
const LIGHT_STYLE = /font-weight\s*:\s*(?:normal|[1-5]00)/i;
/** Word's review comments and tracked deletions, in a page that it saved. */
const REVIEW_MARKUP = /mso-element\s*:\s*comment|msoDel|MsoCommentText/i;
/** These narrow a rule to some of the elements that it names, so leaving them out hides more. */
const NARROWING = /:(?:not|has|nth-[a-z-]+)\([^()]*\)|:(?:first|last|only)-(?:child|of-type)/g;

/** One element of a selector, as its tag, classes, id and attributes. */
type Compound = string[];

export interface PageStyles {
  isHidden: (node: MarkupNode) => boolean;
  lookOf: (element: MarkupElement, outer: Look) => Look;
}

export function pageStyles(css: string): PageStyles {
  const rules = css
    .replace(/\/\*[^]*?\*\/|@media\s+print\s*\{(?:[^{}]*\{[^{}]*\})*/g, '')
    .split('}')
    .map((rule) => rule.split('{').slice(-2));
  const selectorsWith = (style: RegExp): string[] =>
    rules
      .filter(([, declarations = '']) => style.test(declarations))
      .map(([selectors = '']) => selectors.split(';').at(-1)!);
  const hiding = hidingCompounds(selectorsWith(HIDING_STYLE));
  const setBy = (style: RegExp): ((element: MarkupElement) => boolean) => {
    const chains = selectorsWith(style)
      .flatMap((selectors) => selectors.split(','))
      .map((selector) =>
        selector
          .trim()
          .split(/[\s>]+/)
          .map(compoundOf),
      );
    return (element) =>
      style.test(element.attribs.style ?? '') || (chains.length > 0 && matchesAny(element, chains));
  };
  const [isStruck, isBold] = [setBy(STRUCK_STYLE), setBy(BOLD_STYLE)];
  return {
    isHidden: (node) => (isElement(node) ? isHidden(node, hiding) : node.type === ElementType.Comment),
    lookOf: (element, outer) => ({
      isStruck: outer.isStruck || /^(?:s|strike|del)$/.test(element.name) || isStruck(element),
      isBold:
        !LIGHT_STYLE.test(element.attribs.style ?? '') &&
        (outer.isBold || /^(?:b|strong|summary)$/.test(element.name) || isBold(element)),
      address: element.name === 'a' ? element.attribs.href : outer.address,
    }),
  };
}

function compoundOf(text: string): Compound {
  return text
    .replace(/["']|^\*(?=.)/g, '')
    .split(/(?<!\\)(?=[.#[])/)
    .map((part) => part.replaceAll('\\', ''));
}

/** The last part of each selector that hides. Ancestors are not asked, so more is hidden. */
function hidingCompounds(selectorLists: string[]): Compound[] {
  return selectorLists
    .flatMap((selectors) => selectors.replace(NARROWING, ':some').split(','))
    .map((selector) => (/[.#[]/.test(selector) ? selector.replaceAll(':some', '') : selector))
    .map((selector) => selector.trim().split(/[\s>+~]+/))
    .filter((parts) => parts.length === 1 || /[.#[]/.test(parts.at(-1) ?? ''))
    .map((parts) => compoundOf(parts.at(-1) ?? ''));
}

function matcherOf({ name, attribs }: MarkupElement): (compound: Compound) => boolean {
  const attributes = Object.entries(attribs).flatMap(([key, value]) => [`[${key}]`, `[${key}=${value}]`]);
  const classes = (attribs.class ?? '').split(/\s+/).map((each) => `.${each}`);
  const own = [name, `#${attribs.id ?? ''}`, ...attributes, ...classes];
  return (compound) => compound.every((part) => own.includes(part));
}

function matchesAny(element: MarkupElement, chains: Compound[][]): boolean {
  const matches = matcherOf(element);
  return chains.some((chain) => {
    if (!matches(chain.at(-1)!)) return false;
    const ancestors = chain.slice(0, -1);
    for (let next = element.parent; next && isElement(next) && ancestors.length > 0; next = next.parent)
      if (matcherOf(next)(ancestors.at(-1)!)) ancestors.pop();
    return ancestors.length === 0;
  });
}

function isHidden(element: MarkupElement, hiding: Compound[]): boolean {
  const { hidden, open, style = '', class: classes = '' } = element.attribs;
  if (hidden !== undefined || element.name === 'template' || element.name === 'del') return true;
  if (element.name === 'dialog' && open === undefined) return true;
  if (HIDING_STYLE.test(style) || REVIEW_MARKUP.test(`${style} ${classes}`)) return true;
  return hiding.some(matcherOf(element));
}
