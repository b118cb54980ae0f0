import { expect } from 'vitest';

/** A page takes the focus a frame after it is drawn, so keys sent sooner are lost. It sets the title just after. */
export const arrivedAt = (page, name) =>
  expect.poll(() => page.title(), { interval: 10 }).toMatch(new RegExp(`\\b${name} · Nuncio$`, 'i'));

/** `address` is such as `runs?run=1`. */
export async function openPage(page, address) {
  await page.evaluate((hash) => void (location.hash = hash), `#/${address}`);
  await arrivedAt(page, address.split('?')[0]);
}
