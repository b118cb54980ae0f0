import { readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { createBullBoard } from '@bull-board/api';
import type {
  AppControllerRoute,
  AppViewRoute,
  BullBoardQueues,
  IServerAdapter,
  UIConfig,
} from '@bull-board/api/dist/types.js';
import type { QueueActivity } from '../../../queue/history.ts';
import { ActivityAdapter } from './activity-adapter.ts';

/** Bull Board hands its routes to a web framework's adapter. This one only keeps them, and only those that read. */
class BoardRoutes implements IServerAdapter {
  queues!: BullBoardQueues;
  uiConfig!: UIConfig;
  page!: AppViewRoute;
  reads!: AppControllerRoute[];

  setQueues = (queues: BullBoardQueues): this => Object.assign(this, { queues });
  setUIConfig = (uiConfig: UIConfig): this => Object.assign(this, { uiConfig });
  setEntryRoute = (page: AppViewRoute): this => Object.assign(this, { page });
  setApiRoutes = (routes: AppControllerRoute[]): this =>
    Object.assign(this, { reads: routes.filter(({ method }) => method === 'get') });
  setViewsPath = (): this => this;
  setStaticPath = (): this => this;
  setErrorHandler = (): this => this;
}

/** The values of the route's `:names`, if the path is the route's. */
function match(
  { route }: { route: string | string[] },
  path: string,
): Record<string, string | undefined> | undefined {
  return [route]
    .flat()
    .map((pathname) => new URLPattern({ pathname }).exec({ pathname: path }))
    .find(Boolean)?.pathname.groups;
}

/** The queue dashboard's bundle, which the Core loads when the page is first opened. */

const BASE = '/queues';
const FOLDER = join(import.meta.dirname, 'console', 'queues');
const TYPES: Record<string, string> = {
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.png': 'image/png',
  '.svg': 'image/svg+xml',
};

interface Reply {
  status: number;
  type: string;
  body: string | Buffer;
}

/** Answers a GET below /queues/, or gives nothing where there is no such page. */
export type Dashboard = (url: URL) => Promise<Reply | undefined>;

/** A parsed URL's path has no `..` left, and is not decoded here, so it stays in the folder. */
async function asset(path: string): Promise<Reply | undefined> {
  const type = TYPES[extname(path)];
  const body = await readFile(join(FOLDER, path)).catch(() => undefined);
  return type && body ? { status: 200, type, body } : undefined;
}

async function page(routes: BoardRoutes): Promise<Reply> {
  const { name, params } = routes.page.handler({ basePath: BASE, uiConfig: routes.uiConfig });
  const template = await readFile(join(FOLDER, name), 'utf8');
  // The template only inserts values, and all of them are constants.
  const body = template.replaceAll(/<%[=-] (\w+) %>/g, (_tag, key: string) => params[key]!);
  return { status: 200, type: 'text/html; charset=utf-8', body };
}

export function createDashboard(activity: Record<string, QueueActivity>): Dashboard {
  const routes = new BoardRoutes();
  createBullBoard({
    queues: Object.entries(activity).map(([name, queue]) => new ActivityAdapter(name, queue)),
    serverAdapter: routes,
    options: {
      uiBasePath: FOLDER,
      uiConfig: {
        boardTitle: 'Nuncio queues',
        miscLinks: [{ text: 'Back to the console', url: '/' }],
        hideDocsLink: true,
        hideRedisDetails: true,
        showWorkers: false,
        showMetrics: true,
      },
    },
  });
  return async (url) => {
    const path = url.pathname.slice(BASE.length) || '/';
    if (path.startsWith('/static/')) return asset(path);
    if (match(routes.page, path)) return page(routes);
    const route = routes.reads.find((each) => match(each, path));
    if (!route) return undefined;
    const { queues, uiConfig } = routes;
    const query = Object.fromEntries(url.searchParams);
    const { status = 200, body } = await route.handler({
      queues,
      uiConfig,
      query,
      params: match(route, path)!,
      body: {},
      headers: {},
    });
    return { status, type: 'application/json', body: JSON.stringify(body) };
  };
}
