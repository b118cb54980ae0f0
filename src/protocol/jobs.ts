import * as z from 'zod';
import { LIMITS } from './limits.ts';
import { MOST_MARKS } from './marks.ts';
import { fallback } from './model.ts';
import { scanPrograms } from './scans.ts';
import { sensitivity, textView } from './terms.ts';
import { givenPassages, jsonSchema, toolCode, toolFailure, toolOutput } from './tools.ts';
import { chunkIndex, fileSize } from './wire.ts';

/** The Core numbers the documents; a number stays with its file through edits and renames. */
const documentId = z.int().positive();

/** Hex SHA-256 of the file's bytes. */
const contentHash = z.string().regex(/^[0-9a-f]{64}$/);

const question = z.string().max(LIMITS.questionCharacters);

/** The languages with a stemmer or stop words. Any other is searched by whole words. */
export const LANGUAGES = [
  'en',
  'de',
  'fr',
  'es',
  'it',
  'pt',
  'nl',
  'sv',
  'da',
  'no',
  'fi',
  'ru',
  'tr',
  'zh',
  'ja',
  'ar',
  'bg',
  'el',
  'hi',
  'hu',
  'hy',
  'id',
  'lt',
  'ro',
  'th',
  'uk',
  'vi',
] as const;
const language = z.enum(LANGUAGES);
export type Language = z.infer<typeof language>;

const place = z.int().nonnegative();

/** The unit that is picked, cited and charged. A text is cut the same way whatever the question. */
const sentence = z.strictObject({
  text: z.string().max(LIMITS.summaryCharacters),
  line: z.int().positive().optional(),
  page: z.int().positive().optional(),
  /** Its place among the document's sentences, and that of the first of its paragraph, item or row. */
  at: place,
  block: place,
  /** The place of the sentence that heads it, which its passage has too. */
  under: place.optional(),
  kind: z.enum(['item', 'row', 'property', 'code']).optional(),
  /** What is written before its block: indentation, a bullet or number, and a box. */
  marker: z.string().max(40).optional(),
  /** The text with its links' addresses. */
  linked: z.string().max(LIMITS.wholeCharacters).optional(),
});
export type Sentence = z.infer<typeof sentence>;

const name = z.string().max(LIMITS.headingCharacters);

const passage = z.strictObject({
  document: documentId,
  hash: contentHash,
  title: name,
  aliases: name.optional(),
  headings: z.array(name).max(32),
  /** No heading is above it but the note's own title. */
  isTop: z.literal(true).optional(),
  date: z.iso.date().optional(),
  isScan: z.literal(true).optional(),
  /** A list goes on in the next passage, or from the one before. */
  isCut: z.literal(true).optional(),
  isRest: z.literal(true).optional(),
  language,
  sentences: z.array(sentence).max(128),
  score: z.number(),
  /** In a search by meaning: how near each of its pieces is to the question, once they are embedded. */
  nearness: z.array(z.number()).max(128).optional(),
});
export type Passage = z.infer<typeof passage>;

/** Some of a document's passages, in order: those `from` that one on, of `total`. */
export const stretch = z.strictObject({
  from: place,
  total: place,
  passages: z.array(passage.pick({ headings: true, sentences: true })).max(LIMITS.passagesPerStretch),
});

export const placeInNote = {
  line: z.int().positive().optional(),
  page: z.int().positive().optional(),
  from: place.optional().describe('The first passage, in place of those around the line or the page.'),
};

/** Numbers and enums only, so that no text reaches the Brain around the Core's scope check. */
const statistics = z.strictObject({
  /** The language that the question was read in. */
  language,
  /** How many passages are in scope. */
  passages: z.int().nonnegative(),
  /** For each of the question's keywords, how many of those passages hold it. */
  frequencies: z.array(z.int().nonnegative()).max(LIMITS.questionCharacters),
  /** Which of the keywords are in scope only in another spelling. */
  slips: z.array(place).max(LIMITS.questionCharacters).optional(),
});

export const MOST_SHEETS = 100;
export const MOST_PICKS = 128;

/** A style sheet that a page was read with. It has no stamp if it could not be opened. */
const linkedSheet = z.strictObject({
  path: z.string().max(LIMITS.pathCharacters),
  stamp: z.string().max(100).nullable(),
});
export type LinkedSheet = z.infer<typeof linkedSheet>;

const pageNumbers = z.array(z.int().positive()).max(2000);

const indexedFile = z.strictObject({
  document: documentId,
  /** A picture or a scan is `textless` until text is found in it. */
  state: z.enum(['indexed', 'textless', 'failed']),
  reason: z.string().max(300).optional(),
  /** `fileStamp` of the file as it was read; absent when it could not be opened. */
  stamp: z.string().max(100).optional(),
  hash: contentHash.optional(),
  /** What the file says of itself; `private` where a note's front matter could not be read. */
  declared: sensitivity.optional(),
  /** The length of the text that a peer could be told, for the disclosure budget. */
  characters: z.int().nonnegative(),
  /** Its `Marks` in base64, by which the Core knows a copy without opening it. */
  sketch: z
    .string()
    .max(MOST_MARKS * 6)
    .optional(),
  sheets: z.array(linkedSheet).max(MOST_SHEETS).optional(),
  /** The pages that wait for a `scan` job. */
  unscanned: pageNumbers.optional(),
});
export type IndexedFile = z.infer<typeof indexedFile>;

/** A file in one version. A job on it fails with `target-changed` if the file has another stamp. */
const stampedFile = z.strictObject({ path: z.string(), stamp: z.string() });

/** What a raw file would carry that an answer never does: counts and kinds, never the text. */
const findings = z.strictObject({
  /** False where the format may hold more than was found. */
  isExamined: z.boolean(),
  sensitive: z.array(z.strictObject({ kind: z.string().max(60), count: z.int().positive() })).max(64),
  hasHiddenComments: z.boolean(),
  hasFrontMatter: z.boolean(),
});
export type Findings = z.infer<typeof findings>;

const searching = {
  input: z.strictObject({
    question,
    /** Base64 bitmap of the documents to search: document n is bit `n & 7` of byte `n >> 3`. */
    scope: z.base64(),
    /** Likewise, those that are searched in the `open` view, whatever `view` is. */
    open: z.base64().optional(),
    view: textView,
    limit: z.int().min(1).max(100).optional(),
  }),
  output: z.strictObject({ passages: z.array(passage).max(100), statistics }),
};

const choosing = {
  input: z.strictObject({
    question,
    passages: z.array(passage.omit({ hash: true })),
    statistics,
  }),
  /** `[passage index, sentence index]`, best first. None means that no passage answers the question. */
  output: z.strictObject({
    picks: z.array(z.tuple([z.int().nonnegative(), z.int().nonnegative()])).max(MOST_PICKS),
    /** They are a list or a section, in its order. */
    isWhole: z.boolean().optional(),
    /** The note's date is part of the answer. */
    isDated: z.boolean().optional(),
  }),
};

/** Every job that the Core gives a worker. The Core parses each output, since a worker may be hostile. */
export const JOBS = {
  vault: {
    index: {
      input: z.strictObject({ files: z.array(z.strictObject({ document: documentId, path: z.string() })) }),
      output: z.strictObject({ files: z.array(indexedFile) }),
    },
    scan: {
      input: z.strictObject({
        programs: scanPrograms,
        files: z.array(z.strictObject({ path: z.string(), hash: contentHash, pages: pageNumbers })),
      }),
      /** How many of the files, from the first. */
      output: z.strictObject({ finished: z.int().nonnegative() }),
    },
    forget: {
      input: z.strictObject({ documents: z.array(documentId), scanned: z.array(contentHash).optional() }),
      output: z.strictObject({}),
    },
    /** What the index holds, so that the Core can mend a difference after a crash or a lost index. */
    inventory: {
      input: z.strictObject({}),
      output: z.strictObject({
        documents: z.array(z.tuple([documentId, contentHash])),
        /** The files whose scanned pages it keeps. */
        scanned: z.array(contentHash).optional(),
        /** Said once. Until then, searches fail with `index-lost`. */
        wasDamaged: z.boolean().optional(),
      }),
    },
    examine: {
      input: stampedFile,
      output: z.strictObject({
        size: fileSize,
        sha256: contentHash,
        chunkHashes: z.array(contentHash).max(LIMITS.fileBytes / LIMITS.chunkBytes),
        findings,
      }),
    },
    chunk: {
      input: stampedFile.extend({ index: chunkIndex }),
      output: z.strictObject({
        attachment: z.instanceof(Buffer).refine(({ length }) => length <= LIMITS.chunkBytes),
      }),
    },
    /** For the owner, who is about to share them: the sentences that lost something, or might hold a secret still. */
    removed: {
      input: z.strictObject({ documents: z.array(documentId), open: z.array(documentId), view: textView }),
      output: z.strictObject({
        lines: z.array(
          sentence.pick({ line: true, page: true }).extend({
            document: documentId,
            text: z.string().max(LIMITS.wholeCharacters),
            is: z.enum(['added', 'removed', 'doubtful']),
          }),
        ),
      }),
    },
    /** For the owner, who opens a source. */
    stretch: { input: z.strictObject({ document: documentId, ...placeInNote }), output: stretch },
    /** Embeds for a moment, if the models may be used, and drops the embeddings of text that has gone. */
    embed: {
      input: z.strictObject({ hasModels: z.boolean() }),
      output: z.strictObject({ waiting: z.int().nonnegative() }),
    },
    search: searching,
    /** The same, by meaning and keywords together. */
    nearest: searching,
  },
  brain: {
    write: {
      input: z.strictObject({
        question,
        extract: z.string(),
        through: z.enum(['model', 'bridge']),
        timeoutMs: z.int().positive(),
      }),
      output: z.union([
        z.strictObject({ written: z.string().max(LIMITS.summaryCharacters) }),
        z.strictObject({ fallback }),
      ]),
    },
    pick: choosing,
    /** The same choice, by a cross-encoder. */
    rerank: choosing,
  },
  tools: {
    validate: {
      input: z.strictObject({ schema: jsonSchema, input: z.unknown() }),
      output: z.strictObject({ failure: toolFailure.optional() }),
    },
    run: {
      input: z.strictObject({
        code: toolCode,
        input: z.unknown(),
        vault: givenPassages,
        outputSchema: jsonSchema,
      }),
      output: z.union([z.strictObject({ failure: toolFailure }), z.strictObject({ output: toolOutput })]),
    },
  },
} as const;

export type WorkerRole = keyof typeof JOBS;
export type JobKind<Role extends WorkerRole> = keyof (typeof JOBS)[Role] & string;

type Schema<Role extends WorkerRole, Kind extends JobKind<Role>, Side extends string> =
  (typeof JOBS)[Role][Kind] extends Record<Side, infer Found extends z.ZodType> ? z.infer<Found> : never;
export type JobInput<Role extends WorkerRole, Kind extends JobKind<Role>> = Schema<Role, Kind, 'input'>;
export type JobOutput<Role extends WorkerRole, Kind extends JobKind<Role>> = Schema<Role, Kind, 'output'>;

export type JobHandlers<Role extends WorkerRole> = {
  [Kind in JobKind<Role>]: (
    input: JobInput<Role, Kind>,
  ) => JobOutput<Role, Kind> | Promise<JobOutput<Role, Kind>>;
};

/** The Core's side of a worker's queue. A call rejects with `unavailable`, `busy` or `timeout`. */
export interface JobQueue<Role extends WorkerRole> {
  call<Kind extends JobKind<Role>>(kind: Kind, input: JobInput<Role, Kind>): Promise<JobOutput<Role, Kind>>;
}
