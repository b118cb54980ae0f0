import type { JSX } from 'preact';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { Facts } from '../components/facts.tsx';
import { Dialog } from '../components/layout.tsx';
import { PairingLink } from './devices.tsx';
import { MadeInvite } from './peers-adding.tsx';

function Result({ method, result }: { method: string; result: object }): JSX.Element {
  if (method === 'invite') return <MadeInvite made={result as Output<'invite'>} />;
  if (method === 'pair') return <PairingLink pairing={result as Output<'pair'>} />;
  return (
    <>
      <dl class="facts">
        <Facts of={result} />
      </dl>
      {method === 'tokens.add' && <p class="callout warn">Copy the token now. It is not shown again.</p>}
    </>
  );
}

/** What an agent's call yielded, once the owner has let it run. */
export function ApprovedResult({
  approved: { card, result },
  onClose,
}: {
  approved: Output<'approve'>;
  onClose: () => void;
}): JSX.Element | null {
  if (!(result instanceof Object) || Object.keys(result).length === 0) return null;
  return (
    <Dialog title="Approved, with this result" onClose={onClose}>
      <Result method={card.call.method} result={result} />
    </Dialog>
  );
}
