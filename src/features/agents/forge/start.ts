import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { CopyJobs, Remote } from '../../../protocol/copies.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { branchName, type Forge, type RunSubject } from '../../../protocol/forges.ts';
import { findGit } from '../../../sandbox/programs.ts';
import { gitFoldersOf } from '../../../sandbox/search.ts';
import { forgeApi } from './api.ts';
import { type ForgeNeeds, forgeOf, isAt, plainUrl, tokenOf } from './forges.ts';

export async function remoteOf(core: ForgeNeeds, forge: Forge): Promise<Remote> {
  const token = await tokenOf(core, forge);
  const user = forge.kind === 'bitbucket' ? 'x-token-auth' : 'x-access-token';
  return { url: forge.url, login: token.includes(':') ? token : `${user}:${token}` };
}

/** The owner's own remote for that repository, over HTTPS and with no password. Git only parses one file for this. */
async function publicRemote(top: string, repository: string | undefined): Promise<Remote | undefined> {
  for (const folder of gitFoldersOf(top)) {
    const words = ['config', '--file', join(folder, 'config'), '--get-regexp', String.raw`^remote\..*\.url$`];
    const listed = await promisify(execFile)(findGit(), words, { cwd: '/' }).catch(() => undefined);
    const url = (listed?.stdout.match(/(?<= ).*/g) ?? [])
      .map((each) => each.replace(/^(?:ssh:\/\/)?[\w.-]+@([^:/]+)(?::\d+\/|[:/])/, 'https://$1/'))
      .map((each) => plainUrl(each.replace(/\/\/[^/]*@/, '//')))
      .find((each) => each && isAt(each, repository));
    if (url) return { url };
  }
  return undefined;
}

/** What a trigger's run is made from. Nothing stands for the owner's checkout. */
export async function startOf(
  core: ForgeNeeds,
  workspace: string,
  top: string,
  { repository, number, branch, pull }: RunSubject,
): Promise<CopyJobs['fetch'] | undefined> {
  const named = forgeOf(core, workspace);
  const forge = named && (!pull || isAt(named.url, repository)) ? named : undefined;
  const api = forge && forge.kind !== 'bitbucket' ? forgeApi(core, forge) : undefined;
  if (!pull) {
    if (!forge || !api) return undefined;
    const isOwn = branch !== undefined && isAt(forge.url, repository);
    const name = isOwn && (await api.hasBranch(encodeURIComponent(branch))) ? branch : undefined;
    const base = name ?? (await api.defaultBranch());
    return { ...(await remoteOf(core, forge)), ref: `refs/heads/${base}`, branch: base };
  }
  const remote = forge ? await remoteOf(core, forge) : await publicRemote(top, repository);
  if (!remote)
    throw new NuncioError(
      'not-found',
      `The pull request's head cannot be fetched: ${workspace} has no forge or remote for ${repository}.`,
      `Name it with "nuncio forges add ${workspace} URL", or give the trigger --local.`,
    );
  const { ref, commit } = pull;
  // A fork's name comes from the payload, so no token goes there.
  if (pull.repository && !isAt(remote.url, pull.repository))
    return { url: `${new URL(remote.url).origin}/${pull.repository}`, ref, commit };
  const target = branch ?? (await api?.pullRequest(number!))?.base.ref;
  return { ...remote, ref, commit, branch: branchName.safeParse(target).data };
}
