// The agent holds a stand-in. The real key is put in on the way to the provider, and taken out on the way back.
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip, createZstdDecompress } from 'node:zlib';
import { newId } from '../../../system/random-id.ts';
import { passOn } from '../../../system/streams.ts';

/** Anywhere else, a provider might store the key or repeat it in another form. */
const CARRIES_KEY = /^key$|auth|api[-_]?key|subscription-key|token|secret/i;
/** A shorter one is a word for a local model, such as "ollama", which an answer may well contain. */
const SHORTEST_KEY = 12;
const DECODERS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
  ['zstd', createZstdDecompress],
]);

const base64 = (text: string): string => Buffer.from(text).toString('base64');

/** Holds back only an end that could be the start of a secret, so that a stream of events is not delayed. */
export function replacing(secrets: string[], standIn: string): Transform {
  let held = '';
  const longest = Math.max(0, ...secrets.map(({ length }) => length));
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      const text = replaced(held + chunk.toString('latin1'), secrets, standIn);
      let cut = Math.max(0, text.length - longest);
      while (cut < text.length && !secrets.some((secret) => secret.startsWith(text.slice(cut)))) cut += 1;
      held = text.slice(cut);
      done(null, Buffer.from(text.slice(0, cut), 'latin1'));
    },
    flush: (done) => done(null, Buffer.from(held, 'latin1')),
  });
}

const replaced = (text: string, secrets: string[], standIn: string): string =>
  secrets.reduce((rest, secret) => rest.replaceAll(secret, standIn), text);

export class Credential {
  readonly standIn = `nuncio-stand-in-${newId(16)}`;
  readonly #key: string;
  /** Each way in which the key is sent or may be quoted, as bytes. */
  readonly #spellings: string[];

  constructor(key: string) {
    this.#key = key;
    const quoted = JSON.stringify(key).slice(1, -1);
    const spellings = [key, quoted, quoted.replaceAll('/', '\\/'), encodeURIComponent(key)];
    this.#spellings = [...new Set(spellings)].map((text) => Buffer.from(text).toString('latin1'));
  }

  /** The request as the provider gets it, and how to pass its reply on. */
  exchange(path: string, given: IncomingHttpHeaders) {
    const secrets = [...this.#spellings];
    const headers = Object.entries(given).map(([name, value]) => [
      name,
      typeof value === 'string' && CARRIES_KEY.test(name) ? this.#inHeader(value, secrets) : value,
    ]);
    return {
      path: path.replaceAll(/(?<=[?&]([\w-]{1,40})=)[^&]*/g, (value, name: string) =>
        value === this.standIn && CARRIES_KEY.test(name) ? encodeURIComponent(this.#key) : value,
      ),
      headers: { ...(Object.fromEntries(headers) as IncomingHttpHeaders), 'accept-encoding': 'identity' },
      reply: (response: IncomingMessage, outgoing: ServerResponse) =>
        this.#reply(response, outgoing, secrets),
    };
  }

  #inHeader(value: string, secrets: string[]): string {
    const [, scheme = '', token = ''] = /^([\w-]+ )?(\S+)$/.exec(value) ?? [];
    if (token === this.standIn) return scheme + this.#key;
    const pair = /^basic /i.test(scheme) ? Buffer.from(token, 'base64').toString().split(':') : [];
    if (pair.length !== 2 || !pair.includes(this.standIn)) return value;
    const encoded = base64(pair.with(pair.indexOf(this.standIn), this.#key).join(':'));
    secrets.push(encoded);
    return scheme + encoded;
  }

  #reply(response: IncomingMessage, outgoing: ServerResponse, spellings: string[]): void {
    const { statusCode = 502, headers } = response;
    const { 'content-length': _length, 'content-encoding': encoding = 'identity', ...others } = headers;
    const decoder = DECODERS.get(encoding)?.();
    if ((!decoder && encoding !== 'identity') || (headers['transfer-encoding'] ?? 'chunked') !== 'chunked')
      throw new Error('its reply has an encoding that cannot be searched for the key');
    const secrets = this.#key.length >= SHORTEST_KEY || statusCode >= 400 ? spellings : [];
    for (const [name, values] of Object.entries(others))
      for (const value of secrets.some((secret) => name.includes(secret.toLowerCase()))
        ? []
        : [values].flat())
        outgoing.appendHeader(name, replaced(value ?? '', secrets, this.standIn));
    outgoing.writeHead(statusCode).flushHeaders();
    const filter = replacing(secrets, this.standIn);
    passOn(response, decoder ?? filter);
    if (decoder) passOn(decoder, filter);
    passOn(filter, outgoing);
  }
}
