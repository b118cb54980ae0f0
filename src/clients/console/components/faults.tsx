import type { JSX } from 'preact';
import { useCall } from '../lib/rpc.ts';
import { Problem } from './problem.tsx';

/** What only the owner can mend, above every page. */
export function Faults(): JSX.Element {
  const { data } = useCall('health', {});
  return (
    <>
      {data?.faults.map((fault) => (
        <Problem key={fault.kind} error={fault} />
      ))}
    </>
  );
}
