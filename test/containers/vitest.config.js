import { defineConfig } from 'vitest/config';

// These need an engine, so `npm test` leaves them out. The first hook builds the images.
export default defineConfig({
  test: {
    include: ['test/containers/*.test.js'],
    reporters: ['verbose'],
    testTimeout: 120_000,
    hookTimeout: 900_000,
    expect: { poll: { timeout: 60_000, interval: 500 } },
    env: { DBUS_SESSION_BUS_ADDRESS: 'disabled:' },
  },
});
