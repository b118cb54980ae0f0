/** A stream's text, or nothing as soon as it runs over the cap. */
export async function readCapped(stream: AsyncIterable<Buffer>, bytes: number): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream) {
    length += chunk.length;
    if (length > bytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
