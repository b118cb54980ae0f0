/** A layer imports from itself and from those above it. */
const LAYERS = [
  'protocol|system|text',
  'policy|machines|identity',
  'store|queue|sandbox',
  'gate',
  'actors',
  'features',
  'core',
  'confined|clients',
];
const SHARED = ['^src/(protocol|system|text|policy)/'];
/** The parts of the Core's layers that run in a confined process. */
const WORKER_SIDE = ['^src/queue/(worker|messages)\\.ts$', '^src/sandbox/probe\\.ts$'];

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
    ...LAYERS.slice(0, -1).map((layer, depth) =>
      rule(
        'layers',
        'Imports, those of types included, only point up.',
        { path: `^src/(${layer})/` },
        { path: `^src/(${LAYERS.slice(depth + 1).join('|')})/` },
      ),
    ),
    rule('no-circles', 'No file is in a circle, types included.', {}, { circular: true }),
    rule(
      'shared-code',
      'What confined processes share must not bring the Core in with it.',
      { path: WORKER_SIDE },
      { path: '^src/', pathNot: [...SHARED, ...WORKER_SIDE] },
    ),
    rule(
      'confined-processes',
      "A confined process imports its own folder and shared code, never another's or the Core's.",
      { path: '^src/confined/([^/]+)/' },
      {
        path: '^src/',
        pathNot: ['^src/confined/$1/', '^src/confined/encoder/process\\.ts$', ...SHARED, ...WORKER_SIDE],
      },
    ),
    rule(
      'clients',
      'A client knows the protocol, and nothing of how the node works. The command line can also load the Core.',
      { path: '^src/clients/' },
      { path: '^src/', pathNot: ['^src/(clients|identity|machines)/', '^src/core/main\\.ts$', ...SHARED] },
    ),
    rule(
      'runtime-stays-offline',
      'ONNX Runtime has telemetry, so only the encoder loads it.',
      { pathNot: '^src/confined/encoder/' },
      { path: 'node_modules/onnxruntime' },
    ),
    rule(
      'encoder-stays-offline',
      'Only the Vault and the Brain, which have no network, start an encoder.',
      { path: '^src/', pathNot: '^src/confined/(vault|brain|encoder)/' },
      { path: '^src/confined/encoder/' },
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
