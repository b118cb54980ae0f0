const CONFINED = 'diplomat|vault|brain|encoder|tools';
const SHARED = ['^src/(protocol|system|text|policy)/', '^src/sandbox/probe\\.ts$'];
const QUEUE_WORKER_SIDE = '^src/queue/(worker|messages)\\.ts$';

/** What pure code may import from outside src/: libraries that only compute. */
const PURE_LIBRARIES = [
  '^(node:)?(crypto|path|path/posix|buffer)$',
  'node_modules/(zod|xstate|yaml|unhomoglyph|ibantools|@scure/bip39)/',
];

function rule(name, comment, from, to) {
  return { name, comment, severity: 'error', from, to };
}

export default {
  forbidden: [
    rule(
      'protocol-stands-alone',
      'Every process shares the protocol, so it imports nothing of ours.',
      { path: '^src/protocol/' },
      { path: '^src/', pathNot: '^src/protocol/' },
    ),
    rule(
      'pure-code',
      'Policy and machines do no I/O.',
      { path: '^src/(policy|machines)/' },
      { pathNot: ['^src/(protocol|policy|text|$1)/', ...PURE_LIBRARIES] },
    ),
    rule(
      'shared-code',
      'What confined processes share must not bring the Core in with it.',
      { path: ['^src/(system|text)/', '^src/sandbox/probe\\.ts$', QUEUE_WORKER_SIDE] },
      { path: '^src/', pathNot: [...SHARED, QUEUE_WORKER_SIDE] },
    ),
    rule(
      'confined-processes',
      "A confined process imports its own folder and shared code, never another's or the Core's.",
      { path: `^src/(${CONFINED})/` },
      { path: '^src/', pathNot: ['^src/$1/', '^src/encoder/process\\.ts$', ...SHARED, QUEUE_WORKER_SIDE] },
    ),
    rule(
      'core-runs-no-confined-code',
      'The Core parses no document, runs no model and opens no peer connection.',
      { path: '^src/', pathNot: `^src/(${CONFINED})/` },
      { path: `^src/(${CONFINED})/` },
    ),
    rule(
      'runtime-stays-offline',
      'ONNX Runtime has telemetry, so only the encoder loads it.',
      { pathNot: '^src/encoder/' },
      { path: 'node_modules/onnxruntime' },
    ),
    rule(
      'encoder-stays-offline',
      'Only the Vault and the Brain, which have no network, start an encoder.',
      { path: '^src/', pathNot: '^src/(vault|brain|encoder)/' },
      { path: '^src/encoder/' },
    ),
    rule(
      'no-runtime-cycles',
      'Modules may refer to each other only for types.',
      {},
      { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    ),
    rule(
      'resolvable',
      'An import that cannot be followed escapes these rules.',
      {},
      { couldNotResolve: true },
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
