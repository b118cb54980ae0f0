import { parseArgs } from 'node:util';
import { optionsNamed } from './searches.ts';

/** None of these follows a redirect, reads more options, or sends the request anywhere but to its address. */
const SHOWS = `s S f i I v k N o= w= m= H= X= silent show-error fail fail-with-body include head verbose insecure
  compressed output= write-out= max-time= connect-timeout= retry= retry-delay= retry-connrefused header= request=`;
const SENDS = 'd= data= data-raw= json=';
const OPTIONS = optionsNamed(`${SHOWS} ${SENDS}`);

const LOOPBACK = /^(?:(https?):\/\/)?(localhost|127\.0\.0\.1|\[::1\]):([1-9]\d{0,4})(?:[/?]\S*)?$/;
const USUAL_HEADER = /^(accept[\w-]*|content-type|authorization|cookie|origin|x-api-key):[^\r\n]*$/i;

export interface LocalRequest {
  origin: string;
  port: number;
  onlyGets: boolean;
}

function isSpeltOut(name: string, value: string): boolean {
  if (/^(H|header)$/.test(name)) return USUAL_HEADER.test(value);
  // `@` brings in a file, and `%output` writes one.
  return !value.startsWith('@') && !value.includes('%output');
}

/** Nothing, unless curl's words say all that it sends, and that goes to one port of this machine. */
export function localRequestOf([name, ...args]: string[]): LocalRequest | undefined {
  if (name !== 'curl') return undefined;
  const { tokens, positionals } = parseArgs({ args, options: OPTIONS, strict: false, tokens: true });
  const options = tokens.filter((token) => token.kind === 'option');
  const [, scheme = 'http', host, port] = LOOPBACK.exec(positionals[0] ?? '') ?? [];
  const isKnown = options.every(
    (option) => Object.hasOwn(OPTIONS, option.name) && isSpeltOut(option.name, option.value ?? ''),
  );
  if (!host || positionals.length > 1 || !isKnown) return undefined;
  const onlyGets = options.every((option) =>
    /^(X|request)$/.test(option.name)
      ? option.value === 'GET'
      : !Object.hasOwn(optionsNamed(SENDS), option.name),
  );
  return { origin: `${scheme}://${host}:${port}`, port: Number(port), onlyGets };
}
