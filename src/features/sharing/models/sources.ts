import { once } from 'node:events';
import { createReadStream, statSync } from 'node:fs';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { NuncioError } from '../../../protocol/errors.ts';
import type { PinnedFile } from '../../../protocol/model-pins.ts';
import { MINUTE } from '../../../protocol/time.ts';
import { hubAddress, shownHub, withoutPassword } from '../../../system/model-places.ts';

const MOST_REDIRECTS = 10;
/** A mirror may fetch a whole file for itself before it sends a byte. */
const LONGEST_SILENCE_MS = 5 * MINUTE;
const ANOTHER_WAY =
  'Check the network, HF_ENDPOINT and HTTPS_PROXY, or use "nuncio models fetch --from FOLDER".';

/** Nothing from a source is trusted: its reader counts and hashes the bytes. */
export interface Source {
  name: string;
  /** The file from `offset` on, or from its start where the source cannot resume. */
  open(file: PinnedFile, offset: number, signal: AbortSignal): Promise<{ start: number; body: Readable }>;
  failure(file: PinnedFile, why: string): NuncioError;
}

export function hubSource(env = process.env): Source {
  const name = shownHub(env);

  async function get(url: URL, offset: number, signal: AbortSignal): Promise<IncomingMessage> {
    const client = url.protocol === 'http:' ? http : https;
    const request = client.get(url, {
      agent: new client.Agent({ proxyEnv: env }),
      headers: { 'user-agent': 'nuncio', ...(offset > 0 && { range: `bytes=${offset}-` }) },
      timeout: LONGEST_SILENCE_MS,
      signal,
    });
    request.on('timeout', () => request.destroy(new Error('it stopped sending'))).on('error', () => {});
    return (await once(request, 'response'))[0] as IncomingMessage;
  }

  return {
    name,
    async open({ model, name: file }, offset, signal) {
      if (/^(1|on|yes|true)$/i.test(env['HF_HUB_OFFLINE'] ?? '')) throw new Error('HF_HUB_OFFLINE is set');
      let url = new URL(`${hubAddress(env)}/${model.name}/resolve/${model.revision}/${file}`);
      for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
        const body = await get(url, offset, signal);
        const { statusCode = 0, headers } = body;
        if (statusCode === 200 || statusCode === 206) return { start: statusCode === 206 ? offset : 0, body };
        body.destroy();
        if (statusCode >= 400 || !headers.location) throw new Error(`it answered with status ${statusCode}`);
        url = new URL(headers.location, url);
      }
      throw new Error('it redirects without end');
    },
    failure: ({ path }, why) =>
      new NuncioError(
        'unreachable',
        `${path} could not be downloaded from ${name}: ${withoutPassword(why)}.`,
        ANOTHER_WAY,
      ),
  };
}

export function folderSource(folder: string): Source {
  return {
    name: folder,
    async open({ path }) {
      if (!statSync(join(folder, path), { throwIfNoEntry: false })?.isFile())
        throw new Error('there is no such file');
      return { start: 0, body: createReadStream(join(folder, path), { highWaterMark: 1 << 20 }) };
    },
    failure: ({ path }, why) =>
      new NuncioError(
        'not-found',
        `${join(folder, path)} could not be read: ${why}.`,
        'The folder must hold embed/ and rerank/, each with config.json, model.safetensors and sentencepiece.bpe.model.',
      ),
  };
}
