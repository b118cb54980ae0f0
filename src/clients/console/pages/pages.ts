import type { FunctionComponent } from 'preact';
import { Ask } from './ask.tsx';
import { Audit } from './audit.tsx';
import { Devices } from './devices.tsx';
import { Home } from './home.tsx';
import { Inbox } from './inbox.tsx';
import { Peers } from './peers.tsx';
import { Policy } from './policy/policy.tsx';
import { Rules } from './rules.tsx';
import { Runs } from './runs.tsx';
import { Settings } from './settings.tsx';
import { Tools } from './tools.tsx';
import { Triggers } from './triggers.tsx';
import { Vault } from './vault.tsx';

interface PageProps {
  query: URLSearchParams;
}

/** The groups of the navigation, in order. A page's address is its title in lower case. */
export const PAGES: Record<string, Record<string, FunctionComponent<PageProps>>> = {
  Today: {
    Home,
    Inbox,
  },
  Sharing: { Ask, Peers, Vault },
  Agents: { Runs, Tools, Triggers },
  Review: {
    Policy,
    Rules,
    Audit,
  },
  Node: { Devices, Settings },
};
