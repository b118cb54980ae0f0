import { DomUtils, ElementType } from 'htmlparser2';
import { type LinkedSheet, MOST_SHEETS } from '../../../protocol/jobs.ts';
import { LIMITS } from '../../../protocol/limits.ts';
import { unlessFailing } from '../../../system/unless-failing.ts';
import { FILE_LIMITS } from '../limits.ts';
import { readVaultFile } from '../read-file.ts';
import { type MarkupElement, type MarkupNode, outermost, isElement } from './markup.ts';
import type { Look } from './runs.ts';

/** Where a page lies, so that what it links to can be found. */
export interface Place {
  root: string;
  path: string;
}

interface Styles {
  css: string;
  /** Those in the vault, missing ones too: the page is read again when one changes. */
  sheets: LinkedSheet[];
  isComplete: boolean;
}

const VAULT = 'https://vault.invalid';
const IMPORT = /@import\s*(?:url\(\s*)?(?:"([^"]*)"|'([^']*)'|([^\s"');]+))/gi;
const COMMENT = /\/\*[^]*?(?:\*\/|$)/g;
/** These serve typefaces and nothing else. */
const FONT_HOSTS = new Set(['fonts.googleapis.com', 'fonts.bunny.net', 'use.typekit.net']);

const importsIn = (css: string): string[] =>
  Array.from(css.replace(COMMENT, '').matchAll(IMPORT), (match) => match[1] ?? match[2] ?? match[3] ?? '');

function pathInVault({ origin, pathname }: URL): string | undefined {
  const path = unlessFailing(() => decodeURIComponent(pathname).slice(1));
  return origin === VAULT && path && path.length <= LIMITS.pathCharacters ? path : undefined;
}

function readSheet(root: string, path: string): { stamp?: string; css?: string } {
  try {
    const { stamp, bytes } = readVaultFile(root, path, FILE_LIMITS.textBytes);
    // Selectors and properties come through UTF-16 once its zero bytes are gone.
    return bytes ? { stamp, css: bytes.toString().replaceAll('\0', '') } : { stamp };
  } catch {
    return {};
  }
}

/** The page's own styles, and those that it links to or imports. Nothing outside the vault is read. */
export function stylesOf(page: MarkupNode[], place?: Place): Styles {
  const own = DomUtils.textContent(outermost(page, 'style'));
  const styles: Styles = { css: own, sheets: [], isComplete: true };
  const links = outermost(page, 'link')
    .filter(({ attribs }) => /stylesheet/i.test(attribs.rel ?? '') || attribs.as === 'style')
    .filter(({ attribs }) => attribs.media !== 'print' || attribs.onload)
    .flatMap(({ attribs }) => attribs.href || []);
  const address = `${VAULT}/${(place?.path ?? '').split('/').map(encodeURIComponent).join('/')}`;
  const base = URL.parse(outermost(page, 'base')[0]?.attribs.href ?? '', address)?.href ?? address;
  const wanted = [...links, ...importsIn(own)].map((href) => URL.parse(href, base));
  for (const url of wanted) {
    const path = url && pathInVault(url);
    if ((url && FONT_HOSTS.has(url.host)) || styles.sheets.some((sheet) => sheet.path === path)) continue;
    if (!place || !url || !path || styles.sheets.length === MOST_SHEETS) {
      styles.isComplete = false;
      continue;
    }
    const { stamp = null, css } = readSheet(place.root, path);
    styles.sheets.push({ path, stamp });
    if (css === undefined) styles.isComplete = false;
    styles.css += `\n}${(css ?? '').replace(COMMENT, '')}`;
    for (const href of importsIn(css ?? '')) wanted.push(URL.parse(href, url.href));
  }
  return styles;
}

const HIDING_NAME = /hid(?:e|den)|invisible|(?:^|[.#_-])(?:none|private|secret|internal)(?:$|[_-])/i;
/** Pages name these to link to them or to colour them, and a sentence would not be whole without them. */
const RARELY_HIDDEN = /^(?:a|h[1-6]|html|body)$/;

/**
 * What a sheet that cannot be read might hide: any element with a class or id, unless that name
 * covers most of the page's text, as those of its layout and its paragraphs do.
 */
export function mightBeHidden(page: MarkupNode[]): Set<MarkupNode> {
  const lengthOf = (nodes: MarkupNode | MarkupNode[]): number =>
    DomUtils.innerText(nodes).replace(/\s/g, '').length;
  const namesOf = ({ attribs }: MarkupElement): string[] => [
    ...(attribs.class?.match(/\S+/g) ?? []).map((name) => `.${name}`),
    ...(attribs.id ? [`#${attribs.id}`] : []),
  ];
  const named = DomUtils.findAll((element) => namesOf(element).length > 0, page);
  const covered = new Map<string, number>();
  for (const element of named) {
    const length = lengthOf(element);
    for (const name of namesOf(element)) covered.set(name, (covered.get(name) ?? 0) + length);
  }
  const half = (lengthOf(page) - lengthOf(outermost(page, 'title'))) / 2;
  const isSuspect = (element: MarkupElement, name: string): boolean =>
    (HIDING_NAME.test(name) && !name.includes('overflow')) ||
    (!RARELY_HIDDEN.test(element.name) && covered.get(name)! <= half);
  return new Set(named.filter((element) => namesOf(element).some((name) => isSuspect(element, name))));
}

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
