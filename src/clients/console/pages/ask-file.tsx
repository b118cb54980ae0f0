import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import type { ComponentChildren, JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { NuncioError } from '../../../protocol/errors.ts';
import { LIMITS } from '../../../protocol/limits.ts';
import { FILE_IS_GONE } from '../../../protocol/file-fetching.ts';
import { visible } from '../../../protocol/visible.ts';
import { useAction } from '../components/actions.tsx';
import { Button } from '../components/layout.tsx';
import { Problem } from '../components/problem.tsx';
import { count } from '../components/text.tsx';
import { call } from '../lib/rpc.ts';
import { saveFile } from '../lib/save-file.ts';

interface Approved {
  request: string;
  path: string;
  size: number;
  sha256: string;
}

const nothingYet = () => ({ parts: [] as Blob[], hash: sha256.create() });

/** Goes on after the chunks that it has. Each becomes a blob, which a browser can keep on disk. */
async function fetchRest(
  file: Approved,
  { parts, hash }: ReturnType<typeof nothingYet>,
  onChunk: () => void,
): Promise<Blob> {
  while (parts.length * LIMITS.chunkBytes < file.size) {
    const { data } = await call('file.chunk', { request: file.request, index: parts.length });
    const text = atob(data);
    const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
    hash.update(bytes);
    parts.push(new Blob([bytes]));
    onChunk();
  }
  if (bytesToHex(hash.clone().digest()) !== file.sha256) throw new NuncioError('wrong-hash');
  // With any other type, a friend's page could be opened as one of the console's own.
  return new Blob(parts, { type: 'application/octet-stream' });
}

/** Its children are shown once the approval is of no more use. */
export function SaveFile({ file, children }: { file: Approved; children: ComponentChildren }): JSX.Element {
  const fetched = useRef(nothingYet());
  const [chunks, setChunks] = useState(0);
  const [isSaved, setSaved] = useState(false);
  const { isBusy, error, run } = useAction();
  const save = async (): Promise<void> => {
    const blob = await fetchRest(file, fetched.current, () => setChunks(fetched.current.parts.length));
    saveFile(visible(file.path.split('/').at(-1)!), blob);
    setSaved(true);
  };
  if (error && FILE_IS_GONE.has(error.code))
    return (
      <>
        <Problem
          error={{
            message:
              'This file can no longer be fetched, and nothing was saved. It has changed, or their approval has ended.',
          }}
        />
        {children}
      </>
    );
  return (
    <div class="row">
      <Button class="primary" aria-busy={isBusy} onClick={() => run(save)}>
        Save the file
      </Button>
      {isBusy && <progress aria-label="Fetched so far" value={chunks * LIMITS.chunkBytes} max={file.size} />}
      <small>
        {count(file.size, 'byte')}. {isSaved && "It is whole, and in your browser's downloads."}
      </small>
      <Problem
        error={error && { message: error.message, hint: 'Save again to go on from where it stopped.' }}
      />
    </div>
  );
}
