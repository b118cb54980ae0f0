// GitHub's REST API, and Gitea's and Forgejo's, which agree with it in nearly all that is used here.
import { once } from 'node:events';
import { request as plainRequest, type IncomingMessage } from 'node:http';
import { request as secureRequest } from 'node:https';
import * as z from 'zod';
import { invalidInput, NuncioError } from '../../../protocol/errors.ts';
import { branchName, type Forge, FORGE_LIMITS } from '../../../protocol/forges.ts';
import { trustedAuthorities } from '../../../system/authorities.ts';
import { unlessFailing } from '../../../system/unless-failing.ts';
import { type ForgeNeeds, tokenOf } from './forges.ts';

export function apiOf({ url, kind }: Forge): string {
  if (kind === 'bitbucket')
    throw invalidInput('The node only fetches from Bitbucket, and publishes nothing.');
  const { host, pathname, origin } = new URL(url);
  const repository = pathname.split('/').slice(-2).join('/');
  if (kind === 'gitea') return `${url.slice(0, -repository.length)}api/v1/repos/${repository}`;
  const hasOwnHost = host === 'github.com' || host.endsWith('.ghe.com');
  return `${hasOwnHost ? `https://api.${host}` : `${origin}/api/v3`}/repos/${repository}`;
}

/** It follows no redirect and tries once, so the token goes to one address and nothing is sent twice. */
async function exchange(url: string, token: string, body: object | undefined) {
  const options = {
    method: body ? 'POST' : 'GET',
    headers: {
      authorization: `Bearer ${token}`,
      accept: 'application/vnd.github+json, application/json',
      'content-type': 'application/json',
      'user-agent': 'nuncio',
    },
    agent: false,
    secureContext: trustedAuthorities(),
    signal: AbortSignal.timeout(FORGE_LIMITS.answerMs),
  };
  const request = (url.startsWith('https:') ? secureRequest : plainRequest)(url, options);
  request.on('error', () => {}).end(body && JSON.stringify(body));
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  let text = '';
  for await (const part of response.setEncoding('utf8'))
    if ((text += part).length > FORGE_LIMITS.answerBytes) throw new Error('its answer is too long');
  return { status: response.statusCode!, said: unlessFailing(() => JSON.parse(text) as unknown) };
}

const complaint = z.object({
  message: z.string(),
  errors: z.array(z.object({ message: z.string().optional() })).catch([]),
});
const created = z.object({ html_url: z.url({ protocol: /^https?$/ }).max(1000) });
const side = z.object({
  ref: z.string(),
  sha: z.string(),
  repo: z.object({ full_name: z.string() }).nullish(),
});
const account = z.object({ login: z.string() });

export function forgeApi(core: ForgeNeeds, forge: Forge) {
  async function call<Shape extends z.ZodType>(shape: Shape, path: string, body?: object) {
    const [url, token] = [apiOf(forge) + path, await tokenOf(core, forge)];
    const { status, said } = await exchange(url, token, body).catch((error: Error) => {
      const hint = body && 'It may have arrived all the same. Look at the forge before you send it again.';
      throw new NuncioError('unreachable', `${forge.url} did not answer: ${error.message}.`, hint);
    });
    const answer = shape.safeParse(said);
    if (status < 300 && answer.success) return answer.data;
    const { message = '', errors = [] } = complaint.safeParse(said).data ?? {};
    const words = [message, ...errors.map((each) => each.message)].join(' ').replaceAll(token, '');
    throw new NuncioError(
      status === 404 ? 'not-found' : 'forge-refused',
      `${url} answered with status ${status}. ${words.slice(0, 300)}`.trim(),
      status > 404 ? undefined : 'Check the address and the rights of the token, with "nuncio forges add".',
    );
  }

  const unlessMissing = (error: unknown): undefined => {
    if (error instanceof NuncioError && error.code === 'not-found') return undefined;
    throw error;
  };

  return {
    defaultBranch: async () => (await call(z.object({ default_branch: branchName }), '')).default_branch,

    hasBranch: async (name: string) =>
      Boolean(await call(z.object({ name: z.string() }), `/branches/${name}`).catch(unlessMissing)),

    pullRequest: (number: number) => call(z.object({ head: side, base: side }), `/pulls/${number}`),

    /** On Gitea only an administrator may ask for another's permission, but anyone for who can be assigned. */
    async isMember(login: string): Promise<boolean> {
      if (forge.kind === 'gitea')
        return (await call(z.array(account), '/assignees')).some((each) => each.login === login);
      const rights = z.object({ permission: z.string(), role_name: z.string().optional() });
      const path = `/collaborators/${encodeURIComponent(login)}/permission`;
      const { permission, role_name: role } = (await call(rights, path).catch(unlessMissing)) ?? {};
      return permission === 'admin' || permission === 'write' || role === 'triage';
    },

    openPullRequest: async (fields: { title: string; body: string; head: string; base: string }) =>
      (await call(created, '/pulls', fields)).html_url,

    comment: async (number: number, body: string) =>
      (await call(created, `/issues/${number}/comments`, { body })).html_url,
  };
}
