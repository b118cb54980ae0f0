import { availableParallelism } from 'node:os';
import { InferenceSession, Tensor } from 'onnxruntime-node';
import { graphOf, Weights } from './graph.ts';

/** More threads than this gain nothing on so small a model. */
const MOST_THREADS = 4;

/** Runs a BERT model on one sequence at a time, so that no text can change another's result. */
export class Encoder {
  readonly #weights: Weights;
  readonly #session: InferenceSession;
  /** What is added to the token at each position. */
  readonly #positions: Float32Array;
  readonly #head: Float32Array[];

  private constructor(weights: Weights, session: InferenceSession) {
    const { hidden_size: width, model_type: type } = weights.config;
    const firstType = weights.tensor('embeddings.token_type_embeddings.weight');
    this.#weights = weights;
    this.#session = session;
    this.#positions = weights
      .tensor('embeddings.position_embeddings.weight')
      .subarray(type === 'bert' ? 0 : 2 * width)
      .map((value, at) => value + firstType[at % width]!);
    this.#head = ['dense.weight', 'dense.bias', 'out_proj.weight', 'out_proj.bias']
      .filter((name) => weights.has(`classifier.${name}`))
      .map((name) => weights.tensor(`classifier.${name}`));
  }

  static async load(folder: string, isQuantized = true): Promise<Encoder> {
    const weights = new Weights(folder);
    const session = await InferenceSession.create(graphOf(weights, isQuantized), {
      intraOpNumThreads: Math.min(availableParallelism(), MOST_THREADS),
      enableMemPattern: false,
      // On a busy machine, a thread that spins keeps the core from the one that it waits for.
      extra: { session: { intra_op: { allow_spinning: '0' } } },
    });
    return new Encoder(weights, session);
  }

  /** The mean of the tokens' states, at length 1. */
  async embed(ids: number[]): Promise<Float32Array> {
    const states = await this.#statesOf(ids);
    const sum = new Float32Array(states.length / ids.length);
    for (let at = 0; at < states.length; at++) sum[at % sum.length]! += states[at]!;
    const length = Math.hypot(...sum);
    return sum.map((value) => value / length);
  }

  /** A cross-encoder's verdict, from the state of the first token. */
  async score(ids: number[]): Promise<number> {
    const states = await this.#statesOf(ids);
    const [dense, bias, output, outputBias] = this.#head as [
      Float32Array,
      Float32Array,
      Float32Array,
      Float32Array,
    ];
    let score = outputBias[0]!;
    for (let row = 0; row < bias.length; row++) {
      let sum = bias[row]!;
      for (let at = 0; at < bias.length; at++) sum += dense[row * bias.length + at]! * states[at]!;
      score += output[row]! * Math.tanh(sum);
    }
    return score;
  }

  async #statesOf(ids: number[]): Promise<Float32Array> {
    const width = this.#weights.config.hidden_size;
    const tokens = new Float32Array(ids.length * width);
    // The table of words is most of the model, and stays on disk.
    for (const [at, id] of ids.entries())
      this.#weights.readRow(
        'embeddings.word_embeddings.weight',
        id,
        tokens.subarray(at * width, (at + 1) * width),
      );
    for (let at = 0; at < tokens.length; at++) tokens[at]! += this.#positions[at]!;
    const { states } = await this.#session.run({ tokens: new Tensor(tokens, [1, ids.length, width]) });
    return states!.data as Float32Array;
  }
}
