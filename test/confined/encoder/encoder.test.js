import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { InferenceSession, Tensor } from 'onnxruntime-node';
import { expect, test } from 'vitest';
import { Encoder } from '../../../src/confined/encoder/encoder.ts';
import { EncoderProcess } from '../../../src/confined/encoder/process.ts';
import { loadTokenizer } from '../../../src/confined/encoder/tokenizer.ts';
import { models } from '../../support/models.js';

/** A smaller model of the same build, which has been published both as weights and as an ONNX file. */
const PUBLISHED = {
  'config.json': 'sentence-transformers/all-MiniLM-L6-v2/resolve/main/config.json',
  'model.safetensors': 'sentence-transformers/all-MiniLM-L6-v2/resolve/main/model.safetensors',
  'model.onnx': 'Xenova/all-MiniLM-L6-v2/resolve/main/onnx/model.onnx',
};

async function published() {
  const folder = join(await models(), '../reference-model');
  mkdirSync(folder, { recursive: true });
  for (const [name, source] of Object.entries(PUBLISHED)) {
    if (existsSync(join(folder, name))) continue;
    const response = await fetch(`${process.env.HF_ENDPOINT ?? 'https://huggingface.co'}/${source}`);
    expect(response.status, source).toBe(200);
    writeFileSync(join(folder, 'part'), await response.bytes());
    renameSync(join(folder, 'part'), join(folder, name));
  }
  return folder;
}

const cosine = (one, other) =>
  one.reduce((sum, value, at) => sum + value * other[at], 0) / Math.hypot(...one) / Math.hypot(...other);

test(
  'the graph gives what the published ONNX file of the same weights gives',
  { timeout: 900_000 },
  async () => {
    const folder = await published();
    const ids = [101, 1996, 8622, 3727, 2012, 2698, 1011, 5417, 2006, 28401, 1012, 102];
    const longs = (values) => new Tensor(BigInt64Array.from(values, BigInt), [1, ids.length]);
    const { last_hidden_state: states } = await (
      await InferenceSession.create(join(folder, 'model.onnx'))
    ).run({
      input_ids: longs(ids),
      attention_mask: longs(ids.map(() => 1)),
      token_type_ids: longs(ids.map(() => 0)),
    });
    const sum = new Float32Array(384);
    states.data.forEach((value, at) => (sum[at % 384] += value));
    expect(cosine(await (await Encoder.load(folder, false)).embed(ids), sum)).toBeGreaterThan(0.99999);
    expect(cosine(await (await Encoder.load(folder)).embed(ids), sum)).toBeGreaterThan(0.97);
  },
);

test(
  'a question and a text are joined and numbered as XLM-RoBERTa has them',
  { timeout: 900_000 },
  async () => {
    const idsOf = await loadTokenizer(join(await models(), 'rerank'));
    expect(idsOf('world', 'Hello')).toEqual([0, 35378, 2, 2, 8999, 2]);
  },
);

test(
  'a score depends on no other text, and a model that cannot load says so',
  { timeout: 900_000 },
  async () => {
    const reranker = new EncoderProcess('rerank', { models: await models() });
    const [question, right] = ['When does the ferry leave?', 'The ferry leaves at 07:15.'];
    const [wrong, among] = await reranker.score(question, ['The cat is fat.', right]);
    expect(await reranker.score(question, [right])).toEqual([among]);
    expect(among).toBeGreaterThan(wrong + 5);
    const missing = new EncoderProcess('rerank', { models: import.meta.dirname });
    await expect(missing.score(question, [right])).rejects.toMatchObject({ code: 'model-failed' });
  },
);
