/** Format 1's program gave up a request that it kept, if the peer upgraded first. Its card may still be waiting. */
export const OUTBOX = `
  update outbox set state = 'pending', reply = null, nextAttempt = 0
    where state = 'done' and attempts > 1 and reply ->> 'code' = 'unsupported-version'
`;
