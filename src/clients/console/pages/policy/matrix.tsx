import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { WHOLE_VAULT } from '../../../../protocol/paths.ts';
import { Section, Button } from '../../components/layout.tsx';
import { Gets } from '../../components/reads.tsx';
import { count, Text } from '../../components/text.tsx';
import { useCall } from '../../lib/rpc.ts';
import { Problem } from '../../components/problem.tsx';

export function Matrix(): JSX.Element {
  const [trail, setTrail] = useState([WHOLE_VAULT]);
  const { data, error } = useCall('review.matrix', { folder: trail.at(-1)!, ifResumed: true });
  return (
    <Section
      title="Who may do what"
      lead="What each gets of a folder: the names of its notes, answers from them, passages, or whole files."
      actions={
        trail.length > 1 && <Button onClick={() => setTrail(trail.slice(0, -1))}>Up one folder</Button>
      }
    >
      <Problem error={error} />
      {data?.isPaused && (
        <p role="status">The node is paused, so nobody gets anything now. This holds once you resume.</p>
      )}
      {data && (
        <div class="matrix" tabIndex={0} role="group" aria-label="Folders and askers">
          <table>
            <thead>
              <tr>
                {['Folder', ...data.askers].map((name) => (
                  <th key={name} scope="col">
                    <Text>{name}</Text>
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {data.folders.map(({ path, documents, cells }, row) => (
                <tr key={path}>
                  <th scope="row">
                    {row === 0 ? (
                      <Text>{path === WHOLE_VAULT ? 'The whole vault' : path}</Text>
                    ) : (
                      <Button onClick={() => setTrail([...trail, path])}>
                        <Text>{path}</Text>
                      </Button>
                    )}
                    <small>{count(documents, 'document')}</small>
                  </th>
                  {cells.map((reads, column) => (
                    <td key={column}>
                      <Gets reads={reads} />
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {data && data.leftOut.folders + data.leftOut.peers > 0 && (
        <p class="muted">
          {count(data.leftOut.folders, 'more folder')} and {count(data.leftOut.peers, 'more peer')} are not
          shown.
        </p>
      )}
    </Section>
  );
}
