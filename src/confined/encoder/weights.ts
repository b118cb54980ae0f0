import { openSync, readFileSync, readSync } from 'node:fs';
import { join } from 'node:path';

interface Config {
  model_type: string;
  hidden_size: number;
  num_hidden_layers: number;
  num_attention_heads: number;
  layer_norm_eps: number;
}

/** A BERT model as its publisher saved it. Each tensor is read from disk when asked for, as is each row of a table. */
export class Weights {
  readonly config: Config;
  readonly #file: number;
  readonly #tensors = new Map<string, { start: number; length: number }>();

  constructor(folder: string) {
    this.config = JSON.parse(readFileSync(join(folder, 'config.json'), 'utf8')) as Config;
    this.#file = openSync(join(folder, 'model.safetensors'), 'r');
    const headerBytes = this.#fill(Buffer.alloc(8), 0).readUInt32LE();
    const header = JSON.parse(this.#fill(Buffer.alloc(headerBytes), 8).toString()) as object;
    for (const [name, { data_offsets: [from = 0, to = 0] = [] }] of Object.entries(header))
      this.#tensors.set(name.replace(/^(?:ro)?berta?\./, ''), {
        start: 8 + headerBytes + from,
        length: (to - from) / 4,
      });
  }

  has(name: string): boolean {
    return this.#tensors.has(name);
  }

  tensor(name: string): Float32Array {
    const { start, length } = this.#tensors.get(name)!;
    return this.#fill(new Float32Array(length), start);
  }

  readRow(name: string, row: number, into: Float32Array): void {
    this.#fill(into, this.#tensors.get(name)!.start + row * into.byteLength);
  }

  #fill<Into extends NodeJS.ArrayBufferView>(into: Into, position: number): Into {
    if (readSync(this.#file, into, 0, into.byteLength, position) < into.byteLength)
      throw new Error('The weights are cut short.');
    return into;
  }
}
