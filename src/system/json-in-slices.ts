import { runInSlices } from './slices.ts';

function* piecesOf(value: unknown, depth: number): Generator<string> {
  if (depth === 0 || typeof value !== 'object' || value === null || 'toJSON' in value)
    return yield JSON.stringify(value ?? null);
  const isList = Array.isArray(value);
  let comma = '';
  yield isList ? '[' : '{';
  for (const [key, item] of isList ? value.entries() : Object.entries(value)) {
    if (!isList && item === undefined) continue;
    yield isList ? comma : `${comma}${JSON.stringify(key)}:`;
    yield* piecesOf(item, depth - 1);
    comma = ',';
  }
  yield isList ? ']' : '}';
}

/** `JSON.stringify` as a line of bytes, for a value of any size. What lies `depth` levels down is written in one go. */
export async function jsonLineInSlices(value: unknown, depth: number): Promise<Buffer[]> {
  const parts: Buffer[] = [];
  let text = '';
  await runInSlices(
    piecesOf(value, depth).map((piece) => (text += piece)),
    (slice) => {
      const hasMore = slice();
      parts.push(Buffer.from(hasMore ? text : `${text}\n`));
      text = '';
      return hasMore;
    },
  );
  return parts;
}
