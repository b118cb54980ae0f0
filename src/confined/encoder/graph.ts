import { openSync, readFileSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';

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

/** A protobuf message's fields by their numbers in onnx.proto. A `Float32Array` of one number stands for a float. */
type Field = string | number | Uint8Array | Float32Array | Message | Field[];
interface Message {
  [number: number]: Field;
}

const TYPE = { float: 1, int8: 3 };
const FUSED = 'com.microsoft';
/** Seven bits, since x86 processors without VNNI overflow on the products of full bytes. */
const LARGEST_WEIGHT = 63;

function write(writer: BinaryWriter, message: Message): BinaryWriter {
  for (const [key, field] of Object.entries(message) as [string, Field][])
    for (const value of Array.isArray(field) ? field : [field]) {
      if (typeof value === 'number') writer.tag(Number(key), WireType.Varint).int64(value);
      else if (value instanceof Float32Array) writer.tag(Number(key), WireType.Bit32).float(value[0]!);
      else {
        writer.tag(Number(key), WireType.LengthDelimited);
        if (typeof value === 'string') writer.string(value);
        else if (value instanceof Uint8Array) writer.bytes(value);
        else write(writer.fork(), value).join();
      }
    }
  return writer;
}

/** The weights of PyTorch's layers side by side, turned for `input × weights`, and each column's scale. */
function columnsOf(
  layers: Float32Array[],
  inputs: number,
  isQuantized: boolean,
): [Float32Array | Int8Array, Float32Array] {
  const rows = layers.flatMap((layer) =>
    Array.from({ length: layer.length / inputs }, (_, at) => layer.subarray(at * inputs, (at + 1) * inputs)),
  );
  const turned = new (isQuantized ? Int8Array : Float32Array)(rows.length * inputs);
  const scales = new Float32Array(rows.length);
  for (const [column, row] of rows.entries()) {
    let largest = 0;
    for (let at = 0; at < inputs; at++) largest = Math.max(largest, Math.abs(row[at]!));
    const scale = (scales[column] = largest / LARGEST_WEIGHT || 1);
    for (let at = 0; at < inputs; at++)
      turned[at * rows.length + column] = isQuantized ? Math.round(row[at]! / scale) : row[at]!;
  }
  return [turned, scales];
}

/** The model's layers as an ONNX graph, from the sum of the embeddings (`tokens`) to the last `states`. */
export function graphOf(weights: Weights, isQuantized: boolean): Uint8Array {
  const { hidden_size: width, num_hidden_layers: layers, num_attention_heads: heads } = weights.config;
  const epsilon = { 1: 'epsilon', 2: Float32Array.of(weights.config.layer_norm_eps), 20: 1 };
  const whole = (name: string, value: number): Message => ({ 1: name, 3: value, 20: 2 });
  const [nodes, constants]: [Message[], Message[]] = [[], []];

  function constant(values: Float32Array | Int8Array, shape = [values.length]): string {
    const type = values instanceof Int8Array ? TYPE.int8 : TYPE.float;
    return `c${constants.push({ 1: shape, 2: type, 8: `c${constants.length + 1}`, 9: new Uint8Array(values.buffer) })}`;
  }
  function node(
    operator: string,
    inputs: string[],
    { domain = '', attributes = [] as Message[], outputs = 1 } = {},
  ): string[] {
    const names = Array.from({ length: outputs }, (_, at) => `n${nodes.length}.${at}`);
    nodes.push({ 1: inputs, 2: names, 4: operator, 5: attributes, 7: domain });
    return names;
  }
  const stored = (name: string): string => constant(weights.tensor(name));
  const norm = (name: string): string[] =>
    ['weight', 'bias'].map((part) => stored(`${name}.LayerNorm.${part}`));
  function dense(input: string, inputs: number, names: string[]): string {
    const [columns, scales] = columnsOf(
      names.map((name) => weights.tensor(`${name}.weight`)),
      inputs,
      isQuantized,
    );
    const matrix = constant(columns, [inputs, scales.length]);
    const bias = constant(Float32Array.from(names.flatMap((name) => [...weights.tensor(`${name}.bias`)])));
    return isQuantized
      ? node('DynamicQuantizeMatMul', [input, matrix, constant(scales), '', bias], { domain: FUSED })[0]!
      : node('Add', [...node('MatMul', [input, matrix]), bias])[0]!;
  }
  const addAndNorm = (input: string, inputs: number, skipped: string, name: string): string =>
    node('SkipLayerNormalization', [dense(input, inputs, [`${name}.dense`]), skipped, ...norm(name)], {
      domain: FUSED,
      attributes: [epsilon],
    })[0]!;

  let states = node('LayerNormalization', ['tokens', ...norm('embeddings')], { attributes: [epsilon] })[0]!;
  for (let layer = 0; layer < layers; layer++) {
    const name = `encoder.layer.${layer}`;
    const together = dense(
      states,
      width,
      ['query', 'key', 'value'].map((part) => `${name}.attention.self.${part}`),
    );
    const parts = node('Split', [together], {
      attributes: [whole('axis', 2), whole('num_outputs', 3)],
      outputs: 3,
    });
    const [attended] = node('MultiHeadAttention', parts, {
      domain: FUSED,
      attributes: [whole('num_heads', heads)],
    });
    states = addAndNorm(attended!, width, states, `${name}.attention.output`);
    const [widened] = node('Gelu', [dense(states, width, [`${name}.intermediate.dense`])], { domain: FUSED });
    states = addAndNorm(
      widened!,
      weights.tensor(`${name}.intermediate.dense.bias`).length,
      states,
      `${name}.output`,
    );
  }
  nodes.push({ 1: states, 2: 'states', 4: 'Identity' });

  const floats = (name: string): Message => ({ 1: name, 2: { 1: { 1: TYPE.float } } });
  const graph = { 1: nodes, 2: 'encoder', 5: constants, 11: floats('tokens'), 12: floats('states') };
  return write(new BinaryWriter(), { 1: 8, 7: graph, 8: [{ 2: 18 }, { 1: FUSED, 2: 1 }] }).finish();
}
