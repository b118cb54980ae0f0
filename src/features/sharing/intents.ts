import { type Drafting, disclosure } from '../../gate/disclosure.ts';
import type { Serving } from '../../gate/served.ts';
import { compose } from '../../policy/compose.ts';
import { type Draft, type FileDraft, joined } from '../../policy/draft.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Body, RequestIntent } from '../../protocol/wire.ts';
import type { Sharing } from './parts.ts';
import { type Found, Reach } from './reach.ts';

/** An intent that reads the vault. It sees only a `Reach`, which is narrowed to what the asker may learn. */
const reading =
  <Of extends RequestIntent, Retrieved>(
    _intent: Of,
    begin: (reach: Reach, body: Body<Of>) => Drafting<Retrieved>,
  ) =>
  (core: Sharing): Serving<Of> =>
  (attempt, received) => {
    const reach = new Reach(core, attempt, received.message.intent);
    const drafting = begin(reach, received.message.body as Body<Of>);
    const answer = async (found: Retrieved): Promise<Draft | undefined> =>
      reach.withCleared(await drafting.answer(found));
    return disclosure(core, attempt, received as never, { ...drafting, answer });
  };

export const listing = reading('metadata.read', (reach, { offset = 0 }) => ({
  wish: 'asks for the list of documents',
  retrieve: () => reach.documents(offset, LIMITS.documentsPerPage),
  answer: ({ uses, hasMore }) => ({
    type: 'listing',
    uses,
    next: hasMore ? offset + LIMITS.documentsPerPage : undefined,
  }),
}));

export const summary = reading('summary.read', (reach, { question }): Drafting<Found> => ({
  wish: `asks: ${question}`,
  retrieve: () => reach.search(question),
  async answer(found) {
    const choice = await reach.choose(question, found);
    const uses = compose(found.passages, choice);
    if (uses.length === 0) return undefined;
    // The exit gate checks what a writing model makes of the extract.
    const written = choice.isWhole ? undefined : await reach.write(question, joined(uses));
    return { type: 'summary', uses, foundBy: choice.foundBy, ...written };
  },
}));

export const snippet = reading('snippet.read', (reach, { path, question }): Drafting<Found> => ({
  wish: `asks for a passage of ${path}: ${question}`,
  retrieve: () => reach.search(question, path),
  async answer(found) {
    const { passages } = found;
    const { picks } = await reach.choose(question, found);
    if (picks.length === 0 && passages[0]!.score === 0) return undefined;
    // Where no one sentence stands out, the search's own ranking decides.
    const [passage, centre] = picks[0] ?? [0, 0];
    const distance = (at: number): number => Math.abs(at - centre - 0.25);
    const outwards = [...(passages[passage]?.sentences.keys() ?? [0])].toSorted(
      (one, other) => distance(one) - distance(other),
    );
    const choice = { picks: outwards.map((at): [number, number] => [passage, at]), isWhole: true };
    return { type: 'snippet', uses: compose(passages, choice) };
  },
}));

export const file = reading('file.read', (reach, { path }): Drafting<FileDraft> => ({
  wish: `asks for the file ${path}`,
  isCostly: true,
  retrieve: () => reach.file(path),
  answer: (draft) => draft,
  shows(draft, { documents }) {
    if (draft.type !== 'file') return [];
    const { isExamined, sensitive, hasHiddenComments, hasFrontMatter } = draft.findings;
    const kinds = sensitive.map(({ kind, count }) => `${kind} (${count})`).join(', ');
    const warnings = [
      kinds && `Redaction would have removed: ${kinds}.`,
      hasHiddenComments && 'It has hidden comments, which would leave with it.',
      hasFrontMatter && 'It has front matter, which would leave with it.',
      !isExamined && 'It could not be fully examined, because of its format or size. Look at it yourself.',
    ].filter(Boolean);
    return [
      {
        title: 'File',
        text: `${documents[0]!.path}\n${draft.size.toLocaleString('en')} bytes, unredacted\nSHA-256 ${draft.sha256}`,
      },
      warnings.length > 0
        ? { title: 'Warnings', text: warnings.join('\n') }
        : { title: 'Examined', text: 'Redaction would have removed nothing.' },
    ];
  },
}));
