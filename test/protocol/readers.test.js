import * as fc from 'fast-check';
import { base32 } from 'multiformats/bases/base32';
import { describe, expect, test } from 'vitest';
import { readInvite, writeInvite } from '../../src/identity/invite.ts';
import { NuncioError } from '../../src/protocol/errors.ts';
import { decodeRefusal, frameHeader, FrameReader } from '../../src/protocol/frames.ts';
import { SEEDED } from '../policy/arbitraries.js';

const holds = (...parts) => fc.assert(fc.property(...parts), { ...SEEDED, numRuns: 300 });
const bytes = (minLength, maxLength = minLength) =>
  fc.uint8Array({ minLength, maxLength, size: 'max' }).map((array) => Buffer.from(array));
const sizes = fc.array(fc.integer({ min: 1, max: 80 }), { minLength: 1 });

function cut(whole, lengths) {
  const pieces = [];
  for (let start = 0; start < whole.length; start += pieces.at(-1).length)
    pieces.push(whole.slice(start, start + lengths[pieces.length % lengths.length]));
  return pieces;
}

/** What was read, or the code of the refusal. Any other error fails the test. */
function outcomeOf(read) {
  try {
    return read();
  } catch (error) {
    if (error instanceof NuncioError) return error.code;
    throw error;
  }
}

describe('frames', () => {
  const CAP = 64;
  const frames = fc.array(fc.record({ tag: fc.nat(0xffff_ffff), kind: fc.nat(1), payload: bytes(0, CAP) }));
  const streamOf = (sent) =>
    Buffer.concat(
      sent.flatMap(({ tag, kind, payload }) => [frameHeader(payload.length, tag, kind), payload]),
    );

  function readAll(chunks) {
    const reader = new FrameReader((kind) => (kind <= 1 ? CAP : undefined));
    const read = [];
    const end = outcomeOf(() => {
      for (const chunk of chunks) for (const frame of reader.read(chunk)) read.push(frame);
      return reader.midFrame ? 'unfinished' : 'finished';
    });
    return { read, end };
  }

  test('come back whole under any chunking', () =>
    holds(frames, sizes, (sent, lengths) => {
      expect(readAll(cut(streamOf(sent), lengths))).toEqual({ read: sent, end: 'finished' });
    }));

  test('a damaged stream reads the same under any chunking, and never passes the cap', async () => {
    const ends = new Set();
    await holds(frames, bytes(0, 12), fc.nat(), sizes, (sent, garbage, position, lengths) => {
      const stream = streamOf(sent);
      garbage.copy(stream, position % (stream.length + 1));
      const damaged = Buffer.concat([stream, garbage]);
      const { read, end } = readAll([damaged]);
      ends.add(end);
      expect(readAll(cut(damaged, lengths))).toEqual({ read, end });
      expect(read.filter(({ payload }) => payload.length > CAP)).toEqual([]);
    });
    expect(ends).toEqual(new Set(['finished', 'unfinished', 'malformed', 'frame-too-large']));
  });

  test('garbage in place of a refusal is malformed', () =>
    holds(fc.oneof(bytes(0, CAP), fc.json()), (garbage) => {
      expect(outcomeOf(() => decodeRefusal(Buffer.from(garbage)))).toBe('malformed');
    }));
});

describe('invites', () => {
  const invites = fc.record({
    id: bytes(20).map((id) => base32.baseEncode(id)),
    transportKey: bytes(32).map((key) => key.toString('base64url')),
    secret: bytes(16),
    expires: fc.nat(0xffff_ffff).map((seconds) => seconds * 1000),
    addresses: fc.array(
      fc.ipV4().map((host) => `/ip4/${host}/tcp/4001`),
      { maxLength: 3 },
    ),
  });
  const lineBreak = fc.constantFrom('\n', '\r\n', '\n> ', '\n> > ', ' ', '-\n', '=\r\n', '\u200b', '\u00ad');
  const before = fc.constantFrom('', 'Join my Nuncio: ', 'nuncio join ', '```\n', '“');
  const after = fc.constantFrom('', '.', '\n```', '”', ' See you at 7', '\n\nSent from my phone');

  test('come back whole however a chat or a mail wraps them', () =>
    holds(
      invites,
      sizes,
      lineBreak,
      before,
      after,
      fc.boolean(),
      (invite, lengths, gap, head, tail, isUpper) => {
        const text = head + cut(writeInvite(invite), lengths).join(gap) + tail;
        expect(readInvite(isUpper ? text.toUpperCase() : text)).toEqual(invite);
      },
    ));

  test('one with a wrong, missing or extra letter is mistyped', () =>
    holds(invites, fc.nat(), fc.constantFrom('', 'a', '7', '0', 'qq'), (invite, position, typed) => {
      const text = writeInvite(invite);
      // The last letter holds padding bits, so a slip there may change nothing.
      const index = position % (text.length - 2);
      fc.pre(typed !== text[index]);
      const slipped = text.slice(0, index) + typed + text.slice(index + 1);
      expect(outcomeOf(() => readInvite(slipped))).toBe('invite-mistyped');
    }));

  test('garbage is mistyped', () =>
    holds(
      fc.constantFrom('', 'nuncio1'),
      fc.oneof(fc.string({ unit: 'binary' }), fc.base64String()),
      (prefix, garbage) => {
        expect(outcomeOf(() => readInvite(prefix + garbage))).toBe('invite-mistyped');
      },
    ));
});
