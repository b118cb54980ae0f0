import { execSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';

export const TOKEN = 'plain-words-that-no-scanner-knows';
const IDENTITY = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'Owner'],
    [`GIT_${role}_EMAIL`, 'owner@example.org'],
  ]),
);

export const shell = (cwd, script) =>
  execSync(`set -e; ${script}`, {
    cwd,
    env: { PATH: process.env.PATH, ...IDENTITY },
    encoding: 'utf8',
  }).trim();

function serveGit(root, request, body, response) {
  const { pathname, search } = new URL(request.url, 'http://localhost');
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: '1',
    REMOTE_USER: 'owner',
    REQUEST_METHOD: request.method,
    PATH_INFO: pathname,
    QUERY_STRING: search.slice(1),
    CONTENT_TYPE: request.headers['content-type'] ?? '',
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'] ?? '',
    GIT_PROTOCOL: request.headers['git-protocol'] ?? '',
  };
  const { stdout } = spawnSync('git', ['http-backend'], { env, input: body });
  response.setHeader('content-type', /Content-Type: (.*)\r/.exec(stdout)?.[1] ?? 'text/plain');
  response.end(stdout.subarray(stdout.indexOf('\r\n\r\n') + 4));
}

/** The public repository acme/shop on a mock of GitHub Enterprise Server. `intercept` may answer a request in its place. */
export async function mockGitHub(root) {
  const bare = join(root, 'acme/shop.git');
  mkdirSync(bare, { recursive: true });
  shell(bare, 'git init -q --bare -b main');
  const mock = { bare, posts: [], pulls: {}, permissions: {}, requests: [], intercept: undefined };

  function answer(path, fields) {
    const [, kind, name] = path.split('/');
    if (fields)
      return mock.posts.push({ path, ...fields }) && { html_url: `${mock.url}/${mock.posts.length}` };
    if (kind === 'branches') return shell(bare, `git branch --list ${name}`) && { name };
    if (kind === 'collaborators') return mock.permissions[name] ?? { permission: 'read', role_name: 'read' };
    return kind === 'pulls' ? mock.pulls[name] : { default_branch: 'main' };
  }

  const server = createServer(async (request, response) => {
    const [body, { authorization }] = [await buffer(request), request.headers];
    mock.requests.push({ url: request.url, authorization });
    if (mock.intercept?.(request, response)) return;
    const [, path] = request.url.split('/api/v3/repos/acme/shop');
    const expected = path === undefined ? `Basic ${btoa(`x-access-token:${TOKEN}`)}` : `Bearer ${TOKEN}`;
    const isOpen = request.url.endsWith('git-upload-pack') && !authorization;
    if (!request.headers['user-agent'] || (authorization !== expected && !isOpen))
      return response.writeHead(401).end('{"message":"Bad credentials"}');
    if (path === undefined) return serveGit(root, request, body, response);
    const said = answer(path, body.length > 0 && JSON.parse(body));
    response.writeHead(said ? (body.length > 0 ? 201 : 200) : 404);
    response.end(JSON.stringify(said || { message: 'Not Found' }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  mock.url = `http://127.0.0.1:${server.address().port}/acme/shop`;
  mock.stop = () => server.close().closeAllConnections();
  return mock;
}
