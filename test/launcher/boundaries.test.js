import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { makeCheckout } from './support.js';

const uses = (path) => `import { value as used } from '${path}';\nexport const value: number = used;\n`;
const usesType = (path) =>
  `import type { value as used } from '${path}';\nexport const value: typeof used = 1;\n`;

const ALLOWED = {
  'src/protocol/terms.ts': 'export const value: number = 1;\n',
  'src/policy/engine.ts': uses('../protocol/terms.ts'),
  'src/store/rows.ts': uses('../policy/engine.ts'),
  'src/confined/vault/search.ts': uses('../../policy/engine.ts'),
  'src/confined/encoder/process.ts': uses('../../protocol/terms.ts'),
  'src/confined/encoder/main.ts': "import 'onnxruntime-node';\n",
  'src/confined/brain/rerank.ts': uses('../encoder/process.ts'),
  'src/core/first.ts': uses('./second.ts'),
  'src/core/second.ts': usesType('../store/rows.ts'),
};

const FORBIDDEN = [
  ['protocol-stands-alone', 'src/protocol/bad.ts', uses('../policy/engine.ts')],
  ['pure-code', 'src/policy/bad.ts', "import { readFileSync } from 'node:fs';\nreadFileSync('x');\n"],
  ['pure-code', 'src/machines/bad.ts', uses('../store/rows.ts')],
  ['layers', 'src/text/bad.ts', usesType('../store/rows.ts')],
  ['shared-code', 'src/queue/worker.ts', uses('../store/rows.ts')],
  ['clients', 'src/clients/cli/bad.ts', usesType('../../store/rows.ts')],
  ['confined-processes', 'src/confined/diplomat/bad.ts', usesType('../../store/rows.ts')],
  ['confined-processes', 'src/confined/brain/bad.ts', uses('../vault/search.ts')],
  ['layers', 'src/actors/bad.ts', uses('../confined/vault/search.ts')],
  ['runtime-stays-offline', 'src/core/bad.ts', "import 'onnxruntime-node';\n"],
  ['encoder-stays-offline', 'src/confined/diplomat/worse.ts', uses('../encoder/process.ts')],
  ['no-circles', 'src/core/one.ts', uses('./two.ts')],
];

function checkBoundaries(files) {
  const { root } = makeCheckout(files);
  return spawnSync(process.execPath, ['scripts/run.js', 'boundaries'], { cwd: root, encoding: 'utf8' });
}

test('imports that keep to the layout pass', () => {
  const { status, stdout } = checkBoundaries(ALLOWED);
  expect(stdout).toContain('10 modules');
  expect(status).toBe(0);
});

test('each import across a boundary fails, by the rule that it breaks', () => {
  const violations = Object.fromEntries(FORBIDDEN.map(([, path, source]) => [path, source]));
  const { status, stdout } = checkBoundaries({
    ...ALLOWED,
    ...violations,
    'src/core/two.ts': usesType('./one.ts'),
  });
  for (const [rule, path] of FORBIDDEN) expect(stdout).toContain(`${rule}: ${path}`);
  expect(status).toBe(1);
});
