import type { JSX } from 'preact';
import { Text } from './text.tsx';

/** The commands whose job each page does. */
const PAGES = {
  Inbox: 'inbox approve deny',
  Peers: 'peers invite invites join knock revoke relay refer',
  Vault: 'vault label disclosures',
  Runs: 'run runs',
  Workspaces: 'workspaces forges',
  Agents: 'agents',
  Tools: 'tools',
  Triggers: 'triggers',
  Rules: 'rules assertions',
  Audit: 'audit',
  Devices: 'pair devices passkeys ntfy tokens',
  Settings: 'config models backup backups key passphrase',
  Home: 'resume pause status health',
};

/** The node's advice is written for a terminal. Where a page does the same, a link to it takes its place. */
export function Advice({ text }: { text: string }): JSX.Element {
  const command = /\bnuncio (\w+)/.exec(text)?.[1] ?? '';
  const page = Object.entries(PAGES).find(([, commands]) => commands.split(' ').includes(command))?.[0];
  if (!page) return <Text>{text}</Text>;
  const address = `#/${page.toLowerCase()}`;
  const kept = text.split(/(?<=[.:]) /).filter((part) => !/\bnuncio \w/.test(part));
  return (
    <>
      <Text>{kept.join(' ')}</Text> {location.hash !== address && <a href={address}>Open {page}</a>}
    </>
  );
}

/** The console's one way to show an error: what went wrong, and what to do. */
export function Problem({
  error,
}: {
  error: { message: string; hint?: string | undefined } | undefined | null;
}): JSX.Element | null {
  if (!error) return null;
  return (
    <p class="callout bad" role="alert">
      <Text>{error.message}</Text> {error.hint && <Advice text={error.hint} />}
    </p>
  );
}
