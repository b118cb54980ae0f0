import type { Reach } from '../protocol/link.ts';
import { describeReach } from '../protocol/reach.ts';
import type { Finding } from '../sandbox/diagnose.ts';

const COMMANDS = {
  relay: 'relay use PEER',
  announce: 'config set network.announce /dns4/HOST/tcp/PORT',
  upnp: 'config set network.upnp true',
  'relay-status': 'relay status',
};

function describe(reach: Reach): Pick<Finding, 'detail' | 'fix'> {
  const { facts, steps } = describeReach(reach);
  const fix = steps.map(({ text, by }) => (by ? `${text}: nuncio ${COMMANDS[by]}` : text)).join('\n');
  return { detail: facts.join('; '), ...(fix && { fix }) };
}

/** A node that nobody can reach still works, so this never fails. */
export function reachFinding(reach: Reach | null | undefined): Finding {
  const unknown = {
    detail: 'not known, since the node is not running or does not answer',
    fix: 'Start it: nuncio up',
  };
  return { name: 'reach', ok: true, ...(reach ? describe(reach) : unknown) };
}
