// The jobs that have the network. They see the record alone: neither the agent's files nor the owner's.
import { rmSync } from 'node:fs';
import { COPY, type CopyJobs, type Remote } from '../../protocol/copies.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { FORGE_LIMITS } from '../../protocol/forges.ts';
import { AUTHORITY_FILES } from '../../system/authorities.ts';
import { exists, line, openRecord, recordOf, runGit } from './git.ts';

function reach({ url, login }: Remote, words: string[], refs: string[]): void {
  const settings = [
    ['http.followRedirects', 'false'],
    ['http.lowSpeedLimit', '1'],
    ['http.lowSpeedTime', String(FORGE_LIMITS.silenceSeconds)],
    ['gc.auto', '0'],
    ['maintenance.auto', 'false'],
    ['fetch.unpackLimit', '1'],
    ...(login ? [['http.extraHeader', `Authorization: Basic ${Buffer.from(login).toString('base64')}`]] : []),
    ...AUTHORITY_FILES.filter(exists).map((path) => ['http.sslCAInfo', path]),
  ];
  // Not as arguments, which every user of the machine can read.
  const env = Object.fromEntries([
    ['GIT_DIR', COPY.record],
    ['GIT_ALLOW_PROTOCOL', 'http:https'],
    ['GIT_TERMINAL_PROMPT', '0'],
    ['GIT_CONFIG_COUNT', String(settings.length)],
    ...settings.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, value],
    ]),
  ]) as Record<string, string>;
  const { status, stderr } = runGit(COPY.record, [...words, '--quiet', '--', `${url}.git`, ...refs], { env });
  if (status === 0) return;
  const complaint = String(stderr).replaceAll(/^hint:.*\n/gm, '');
  if (complaint.includes('No space left')) throw new NuncioError('disk-full');
  throw new NuncioError(
    'forge-refused',
    `git could not ${words[0]} at ${url}: ${complaint.trim().slice(-500)}`,
    complaint.includes('[rejected]')
      ? 'The branch has moved. "nuncio runs publish" builds on it as it is now.'
      : 'Check the address and the rights of the token, with "nuncio forges add".',
  );
}

export function fetch({ ref, commit, branch, ...remote }: CopyJobs['fetch']): { commit: string } {
  openRecord();
  // Jobs on one copy take turns, so a lock is one that a kill left.
  rmSync(`${COPY.record}/shallow.lock`, { force: true });
  const get = (refs: string[]): void =>
    reach(remote, ['fetch', '--no-tags', `--depth=${FORGE_LIMITS.fetchedCommits}`], refs);
  const found = (name: string): string =>
    line(recordOf(COPY.record)(['rev-parse', '--quiet', '--verify', `${name}^{commit}`], { also: 1 }));
  get([`+${ref}:refs/fetched`, ...(branch ? [`+refs/heads/${branch}:refs/remotes/origin/${branch}`] : [])]);
  // The run starts from the commit that the event named, whatever has been pushed since.
  if (commit && !found(commit)) get([`+${commit}:refs/fetched`]);
  return { commit: found(commit ?? 'refs/fetched') };
}

/** Never by force: it fails if the branch has moved. */
export function push({ commit, branch, ...remote }: CopyJobs['push']): {} {
  reach(remote, ['push'], [`${commit}:refs/heads/${branch}`]);
  return {};
}
