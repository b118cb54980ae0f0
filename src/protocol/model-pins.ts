import type { ModelRole } from './catalog/models.ts';
import { MINUTE } from './time.ts';

/** How long a search model stays loaded after a question. */
export const MODEL_IDLE_MS = 10 * MINUTE;

export interface PinnedModel {
  role: ModelRole;
  /** Its repository on the hub. */
  name: string;
  revision: string;
  licence: string;
  files: Record<string, { bytes: number; sha256: string }>;
}

const TOKENIZER = {
  bytes: 5_069_051,
  sha256: 'cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865',
};

export const PINNED_MODELS: PinnedModel[] = [
  {
    role: 'embed',
    name: 'sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2',
    revision: 'e8f8c211226b894fcb81acc59f3b34ba3efd5f42',
    licence: 'Apache-2.0',
    files: {
      'config.json': {
        bytes: 645,
        sha256: '6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e',
      },
      'sentencepiece.bpe.model': TOKENIZER,
      'model.safetensors': {
        bytes: 470_641_600,
        sha256: 'eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b',
      },
    },
  },
  {
    role: 'rerank',
    name: 'cross-encoder/mmarco-mMiniLMv2-L12-H384-v1',
    revision: '1427fd652930e4ba29e8149678df786c240d8825',
    licence: 'Apache-2.0',
    files: {
      'config.json': {
        bytes: 891,
        sha256: 'cc2cfe51aa3fd759d21d21acf5dfd6994aa67a3c9210636d22e143699d336c77',
      },
      'sentencepiece.bpe.model': TOKENIZER,
      'model.safetensors': {
        bytes: 470_592_698,
        sha256: '5daeca2481a76b5976a2bdc32f0a78532b6716da4f8cd3ff59460ef8d2f359b4',
      },
    },
  },
];

export interface PinnedFile {
  model: PinnedModel;
  name: string;
  /** Within a models folder. */
  path: string;
  bytes: number;
  sha256: string;
}

export const filesOf = (model: PinnedModel): PinnedFile[] =>
  Object.entries(model.files).map(([name, pin]) => ({ model, name, path: `${model.role}/${name}`, ...pin }));

export const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);
export const bytesOf = (files: PinnedFile[]): number => sum(files.map(({ bytes }) => bytes));
export const megabytes = (bytes: number): string => `${Math.round(bytes / 1e6)} MB`;
