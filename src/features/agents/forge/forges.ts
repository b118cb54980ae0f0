import type { Parts } from '../../../gate/parts.ts';
import { invalidInput, NuncioError } from '../../../protocol/errors.ts';
import type { Forge } from '../../../protocol/forges.ts';
import { secretsOf } from '../../../store/secrets.ts';
import { isBeneath } from '../../../system/real-path.ts';

export type ForgeNeeds = Pick<Parts, 'home' | 'store'>;

export const KNOWN_HOSTS = new Map<string, Forge['kind']>([
  ['github.com', 'github'],
  ['codeberg.org', 'gitea'],
  ['bitbucket.org', 'bitbucket'],
]);

export const forgesOf = ({ store }: ForgeNeeds): Forge[] => store.facts.get('forges') ?? [];

/** That of the innermost workspace which has one. */
export const forgeOf = (core: ForgeNeeds, folder: string): Forge | undefined =>
  forgesOf(core)
    .filter(({ workspace }) => isBeneath(workspace, folder))
    .toSorted((one, other) => other.workspace.length - one.workspace.length)[0];

export const noForge = (folder: string): NuncioError =>
  new NuncioError('not-found', `${folder} has no forge.`, `Name it with "nuncio forges add ${folder} URL".`);

/** The address is part of the name, so no crash or edit can pair a token with another one. */
export const tokenName = ({ url }: Forge): string => `forge ${url}`;

export async function tokenOf({ home }: ForgeNeeds, forge: Forge): Promise<string> {
  const token = await secretsOf(home).get(tokenName(forge));
  if (token === undefined) throw noForge(forge.workspace);
  return token;
}

/** The repository's address in one spelling, or nothing where a token could not safely go there. */
export function plainUrl(text: string): string | undefined {
  const url = URL.parse(text);
  if (!url || url.username || url.password || url.search || url.hash) return undefined;
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
  const path = url.pathname.replace(/(\.git)?\/*$/, '');
  const isSafe = url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback);
  return isSafe && /^(\/[\w.~-]+){2,}$/.test(path) ? url.origin + path : undefined;
}

export function checkedForge(workspace: string, address: string, given?: Forge['kind']): Forge {
  const url = plainUrl(address);
  if (!url)
    throw invalidInput(
      "url: that is not a repository's address",
      'Give https://HOST/OWNER/NAME, with no password in it. Plain HTTP is for loopback only.',
    );
  const { host, pathname } = new URL(url);
  const kind = given ?? KNOWN_HOSTS.get(host);
  if (!kind) throw invalidInput(`kind: say what ${host} runs: github, gitea or bitbucket`);
  if ((kind === 'github' || KNOWN_HOSTS.has(host)) && pathname.split('/').length !== 3)
    throw invalidInput(`Give the repository itself, as in https://${host}/OWNER/NAME.`);
  return { workspace, url, kind };
}

/** Whether a payload's `owner/name` is the repository at this address. */
export const isAt = (url: string, repository: string | undefined): boolean =>
  repository?.includes('/') === true && url.toLowerCase().endsWith(`/${repository.toLowerCase()}`);
