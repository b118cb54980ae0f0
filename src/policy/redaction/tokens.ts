import { matchAt, matchesOf, secret, secretOf, type SensitiveSpan } from './span.ts';

const KEY_BLOCK_START =
  /-{2,5} ?BEGIN [A-Z0-9 ]{0,40}(?:PRIVATE|SECRET|STATIC) KEY[A-Z0-9 ]{0,10}-{0,5}|PuTTY-User-Key-File-\d/gi;
const KEY_BLOCK_END = /-{2,5} ?END [A-Z0-9 ]{0,60}-{0,5}|Private-MAC: *\w*/gi;

const TOKEN_SHAPES = [
  /eyJ[\w-]{8,9999}\.[\w-]{2,9999}(?:\.[\w-]*){1,3}/,
  /(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}/,
  /(?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|pypi-|dop_v1_|shp(?:at|ss|ca)_|whsec_|lin_api_)(?=[a-z_-]{0,40}[A-Z0-9])[\w-]{20,9999}/,
  /[sr]k_(?:live|test)_\w{10,9999}/,
  /sk-(?=[a-z-]{0,40}[A-Z0-9])[\w-]{20,9999}/,
  /(?:xox[a-z]|xapp|tskey)-[\w-]{10,9999}/,
  /(?:AIza|ya29\.|GOCSPX-)[\w-]{20,9999}/,
  /SG\.[\w-]{16,9999}\.[\w-]{16,9999}/,
  /AGE-SECRET-KEY-1[A-Z0-9]{20,9999}/,
  /\d{8,10}:AA[\w-]{30,9999}/,
];
const KNOWN_TOKEN = new RegExp(`\\b(?<!-)(?:${TOKEN_SHAPES.map((shape) => shape.source).join('|')})`, 'g');

const CREDENTIALS = [
  /:\/\/(?<value>[^\s:/@]{0,128}:[^\s/]{1,256})(?=@[\w[])/g,
  /[?&;](?:[\w-]{0,20}(?:token|secret|signature|password|api_?key)|key|sig|pwd?|pass|passcode|auth|otp)=(?<value>[^\s&#)>"']+)/gi,
  /(?:hooks\.slack\.com\/services|discord(?:app)?\.com\/api\/webhooks)\/(?<value>[\w/-]+)/g,
  /authorization["']? ?[:=] {0,4}["']?(?:bearer|basic|token|digest|apikey|bot) {1,4}(?<value>[^\s"'`]+)/gi,
  /\b(?:bearer|authorization:|cookie:) (?<value>(?=[^\s\d]{0,40}\d)[\w.~+/=-]{12,9999})/gi,
  /\bmysql(?:dump)? [^\n]{0,120}? -p(?<value>\S+)/g,
  /\bcurl [^\n]{0,120}?(?:-u|--user) ["']?(?<value>[^\s:]{1,64}:[^\s"']+)/g,
];

/** The end of a name in a settings file or a shell line, up to its value. */
const ASSIGNMENT =
  /(?<name>(?:api)?key|secret|token|pass(?:word|wd|phrase)?|pwd?|credentials?|auth|salt|pin|dsn)(?:_\w{1,30})?["']?(?<sign> {0,8}[=:] {0,8})/gi;
const ASSIGNED_VALUE = /(["'])(?<quoted>[^\n]{1,2000}?)\1|[^\s=:]\S*/y;
const NO_SECRET = /^(?:true|false|null|none|yes|no|\[redacted\]|[[{]|""|'')[.,;]?$/i;

/** Not `{24,}`: V8 keeps a stack entry for each step of a counted loop, and megabytes overflow it. */
const LONG_RUN = /(?<![\w+/-])[\w+/-]{24}[\w+/-]*={0,2}/g;

const LINK_SO_FAR = /(?:https?:\/\/|\bwww\.|\]\()[^\s<>"'()]*$/i;
const LINK_THAT_LETS_IN =
  /(?<![a-z])(?:(?:web)?hooks?|api|bot|tokens?|keys?|secrets?|private|o?auth|log-?in|sign-?in|sessions?|reset|password|magic|verify|confirm|activate|invit(?:e|ation)s?|unsubscribe|feeds?|ical|ping)(?![a-z])/i;
const PAGE_PARAMETER = /[?&](?:id|list|v|p|q|si|ref|usp|[gf]b?clid|utm_\w+)=$/i;

/** Keys, tokens and credentials that a program made. */
export function* findTokens(text: string): Generator<SensitiveSpan> {
  yield* findKeyBlocks(text);
  for (const match of matchesOf(KNOWN_TOKEN, text)) yield secretOf(match, 'token');
  for (const pattern of CREDENTIALS) {
    for (const match of matchesOf(pattern, text)) yield secretOf(match, 'credential');
  }
  yield* findAssignments(text);
  for (const match of matchesOf(LONG_RUN, text)) {
    if (looksRandom(match[0]) && !namesAPage(text, match)) yield secretOf(match, 'token');
  }
}

/** Whether a random run is only the name of a document or a folder in a link. */
function namesAPage(text: string, { 0: run, index }: RegExpExecArray): boolean {
  const before = LINK_SO_FAR.exec(text.slice(Math.max(0, index - 300), index))?.[0];
  if (before === undefined) return false;
  const [page = ''] = (before + run).split(/[?#]/, 1);
  return !LINK_THAT_LETS_IN.test(page) && (!/[?#]/.test(before) || PAGE_PARAMETER.test(before));
}

/** Nothing says where an unclosed key ends, so it takes the rest of the text. */
function* findKeyBlocks(text: string): Generator<SensitiveSpan> {
  let end = 0;
  for (const { index } of matchesOf(KEY_BLOCK_START, text)) {
    if (index < end) continue;
    KEY_BLOCK_END.lastIndex = index;
    end = KEY_BLOCK_END.test(text) ? KEY_BLOCK_END.lastIndex : text.length;
    yield secret(index, end - index, 'private key');
  }
}

function* findAssignments(text: string): Generator<SensitiveSpan> {
  let covered = 0;
  for (const match of matchesOf(ASSIGNMENT, text)) {
    if (match.index < covered) continue;
    const { name = '', sign = '' } = match.groups ?? {};
    const before = text[match.index - 1] ?? ' ';
    const inWord = /[a-z]/i.test(before);
    const isVariable =
      /[_.-]/.test(before) ||
      /^api/i.test(name) ||
      (/[a-z]/.test(before) && /^[A-Z]/.test(name)) ||
      (name === name.toUpperCase() && sign.includes('='));
    if ((inWord && !isVariable) || before === '?' || before === '&') continue;
    const start = match.index + match[0].length;
    // A bare "key:" or "secret:" also occurs in prose, so there the value must mix letters and digits.
    if (!isVariable && !/^(?=\S*\d)(?=\S*[a-z])\S{6}/i.test(text.slice(start, start + 40))) continue;
    const assigned = matchAt(ASSIGNED_VALUE, text, start);
    const quoted = assigned?.groups?.quoted;
    const value = quoted ?? assigned?.[0];
    if (!value || NO_SECRET.test(value)) continue;
    covered = start + value.length;
    yield secret(quoted ? start + 1 : start, value.length, isVariable ? 'credential' : 'password');
  }
}

/** Words, paths and slugs keep to one class of character for long stretches; random text does not. */
function looksRandom(run: string): boolean {
  if (/[0-9a-f]{32}/i.test(run)) return /\d/.test(run) && /[a-f]/i.test(run);
  const parts = run.split(/[_/+-]/);
  const caseChanges = run.match(/[a-z][A-Z]|[A-Z]{2}[a-z]/g)?.length ?? 0;
  if (caseChanges < 3 && !parts.some((part) => part.length >= 13)) return false;
  const stretches = run.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g) ?? [];
  const characters = stretches.reduce((sum, stretch) => sum + stretch.length, 0);
  const isLowInVowels = caseChanges >= 3 && (run.match(/[aeiouy]/gi)?.length ?? 0) < characters / 4;
  return characters / stretches.length < (isLowInVowels ? 4.5 : 3.4) || parts.some(mixesLettersAndDigits);
}

function mixesLettersAndDigits(part: string): boolean {
  return part.length >= 24 && (part.match(/\d[a-z]/gi)?.length ?? 0) >= 3;
}
