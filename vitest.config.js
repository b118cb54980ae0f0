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
    // No test may write into the keychain of whoever runs it.
    env: { DBUS_SESSION_BUS_ADDRESS: 'disabled:' },
  },
});
