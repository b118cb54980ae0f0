import { reloadOnceSettled } from '../lib/second-press.ts';

/** In localStorage, which belongs to this origin alone. A cookie would go to every port of the host. */
const KEY = 'nuncio.token';

export const readToken = (): string | null => localStorage.getItem(KEY);

export function storeToken(token: string | null): void {
  if (token === null) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, token);
  reloadOnceSettled();
}
