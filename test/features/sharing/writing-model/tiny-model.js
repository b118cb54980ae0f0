import { writeFileSync } from 'node:fs';

const WIDTH = 32;
const ALIGNMENT = 32;
const TYPES = { unsigned: 4, integer: 5, float: 6, boolean: 7, string: 8, array: 9 };

const unsigned = (value) => Buffer.from(Uint32Array.of(value).buffer);
const long = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const float = (value) => Buffer.from(Float32Array.of(value).buffer);
const string = (text) => Buffer.concat([long(Buffer.byteLength(text)), Buffer.from(text)]);
const ENCODERS = { unsigned, integer: unsigned, float, string, boolean: (value) => Buffer.of(Number(value)) };

function entry(key, type, value) {
  const encoded = Array.isArray(value)
    ? [unsigned(TYPES.array), unsigned(TYPES[type]), long(value.length), ...value.map(ENCODERS[type])]
    : [unsigned(TYPES[type]), ENCODERS[type](value)];
  return Buffer.concat([string(key), ...encoded]);
}

/** A one-layer llama of seeded random weights, whose tokens are single bytes. */
export function writeTinyModel(path) {
  const bytes = Array.from(
    { length: 256 },
    (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`,
  );
  const tokens = ['<unk>', '<s>', '</s>', ...bytes];
  const sizes = {
    context_length: 8192,
    embedding_length: WIDTH,
    block_count: 1,
    feed_forward_length: WIDTH,
    'attention.head_count': 1,
  };
  const metadata = [
    entry('general.architecture', 'string', 'llama'),
    ...Object.entries(sizes).map(([key, value]) => entry(`llama.${key}`, 'unsigned', value)),
    entry('llama.attention.layer_norm_rms_epsilon', 'float', 1e-5),
    entry('tokenizer.ggml.model', 'string', 'llama'),
    entry('tokenizer.ggml.add_space_prefix', 'boolean', false),
    entry('tokenizer.ggml.tokens', 'string', tokens),
    entry('tokenizer.ggml.token_type', 'integer', [2, 3, 3, ...bytes.map(() => 6)]),
  ];
  const squares = ['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down'];
  const tensors = [
    ...['token_embd', 'output'].map((name) => [name, [WIDTH, tokens.length]]),
    ...['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm'].map((name) => [name, [WIDTH]]),
    ...squares.map((name) => [`blk.0.${name}`, [WIDTH, WIDTH]]),
  ];
  let count = 0;
  const descriptions = tensors.flatMap(([name, shape]) => {
    const offset = count * Float32Array.BYTES_PER_ELEMENT;
    count += shape.reduce((product, size) => product * size);
    return [string(`${name}.weight`), unsigned(shape.length), ...shape.map(long), unsigned(0), long(offset)];
  });
  const header = Buffer.concat([
    Buffer.from('GGUF'),
    unsigned(3),
    long(tensors.length),
    long(metadata.length),
    ...metadata,
    ...descriptions,
  ]);
  let seed = 1;
  const weights = Float32Array.from(
    { length: count },
    () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647 - 0.5,
  );
  // The server fails on output that is not UTF-8, so bytes beyond ASCII get no weight in the output layer.
  weights.fill(0, (tokens.length + tokens.indexOf('<0x7F>')) * WIDTH, 2 * tokens.length * WIDTH);
  const padding = Buffer.alloc((ALIGNMENT - (header.length % ALIGNMENT)) % ALIGNMENT);
  writeFileSync(path, Buffer.concat([header, padding, Buffer.from(weights.buffer)]));
}
