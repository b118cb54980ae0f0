import type {
  AppControllerRoute,
  AppViewRoute,
  BullBoardQueues,
  IServerAdapter,
  UIConfig,
} from '@bull-board/api/dist/types.js';

/** Bull Board hands its routes to a web framework's adapter. This one only keeps them, and only those that read. */
export class BoardRoutes implements IServerAdapter {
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
export function match(
  { route }: { route: string | string[] },
  path: string,
): Record<string, string | undefined> | undefined {
  return [route]
    .flat()
    .map((pathname) => new URLPattern({ pathname }).exec({ pathname: path }))
    .find(Boolean)?.pathname.groups;
}
