import type { FunctionComponent } from 'preact';
import { Devices } from './devices.tsx';
import { Home } from './home.tsx';
import { Inbox } from './inbox.tsx';
import { Rules } from './rules.tsx';
import { Runs } from './runs.tsx';
import { Settings } from './settings.tsx';
import { Tools } from './tools.tsx';
import { Triggers } from './triggers.tsx';

export interface PageProps {
  query: URLSearchParams;
}

/** The groups of the navigation, in order. A page's address is its title in lower case. */
export const PAGES: Record<string, Record<string, FunctionComponent<PageProps>>> = {
  Today: {
    Home,
    Inbox,
  },
  Sharing: {},
  Agents: { Runs, Tools, Triggers },
  Review: {
    Rules,
  },
  Node: { Devices, Settings },
};
