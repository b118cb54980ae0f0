import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

// Most tests start real processes, so the time-outs allow for a small, busy machine.
export default defineConfig({
  test: {
    include: ['test/**/*.test.js'],
    exclude: ['test/containers/**'],
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000 } },
    env: {
      // No test may write into the keychain of whoever runs it.
      DBUS_SESSION_BUS_ADDRESS: 'disabled:',
      // Only test/support/models.js reaches the hub and the user's models.
      HF_HUB_OFFLINE: '1',
      NUNCIO_MODELS_DIR: join(tmpdir(), `nuncio-no-models-${process.getuid()}`),
      NUNCIO_TEST_MODELS_DIR: process.env.NUNCIO_MODELS_DIR ?? '',
      ORT_DISABLE_TELEMETRY: '1',
    },
  },
});
