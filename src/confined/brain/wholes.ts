import type { Passage } from '../../protocol/jobs.ts';
import type { Whole } from '../../text/asking.ts';
import { leadsOf } from '../../text/passage.ts';
import { fold } from '../../text/words.ts';

export type Place = [passage: number, sentence: number];
type Given = Omit<Passage, 'hash'>;

/** A list with all that hangs from it, or a section with those under it. */
export interface Group {
  places: Place[];
  /** The place whose headings and leads say what the group is. */
  head: Place;
  isSection: boolean;
  /** From 0 to 1: how plainly it is the kind of list that was asked for. */
  fit: number;
  items: number;
  characters: number;
}

function groupOf(
  passages: Given[],
  places: Place[],
  names: string[],
  whole: Whole | undefined,
  isSection: boolean,
): Group {
  const starts = places
    .map(([passage, sentence]) => passages[passage]!.sentences[sentence]!)
    .filter(({ kind, at, block }) => kind && kind !== 'property' && at === block);
  const isOrdered = starts.some(({ marker = '' }) => /\d/.test(marker));
  const isNamed = whole?.heading.test(fold(names.join('\n'))) ?? false;
  const isShaped = starts.length > 1 && isOrdered === (whole?.isOrdered ?? false);
  const head = places.find(([passage, sentence]) => passages[passage]!.sentences[sentence] === starts[0]);
  return {
    places,
    head: (isSection ? undefined : head) ?? places[0]!,
    isSection,
    fit: 0.7 * Number(isNamed) + 0.3 * Number(isShaped),
    items: starts.length,
    characters: places.reduce(
      (sum, [passage, sentence]) => sum + passages[passage]!.sentences[sentence]!.text.length,
      0,
    ),
  };
}

function listsIn(passages: Given[], index: number, whole: Whole | undefined): Group[] {
  const { sentences, headings, isTop } = passages[index]!;
  if (!sentences.some(({ kind }) => kind)) return [];
  const leads = sentences.map((sentence) => leadsOf(sentence, sentences));
  const heads = new Set(
    sentences.flatMap(({ at, block, under, kind }) => (at === block && kind ? [under] : [])),
  );
  return Array.from(heads, (under) => {
    const members = [...sentences.keys()].filter((at) =>
      under === undefined
        ? (leads[at]![0] ?? sentences[at]!).kind
        : leads[at]!.some((lead) => lead.at === under && (sentences[at]!.block !== lead.block || !lead.kind)),
    );
    const names = [...(isTop ? [] : headings), ...(leads[members[0]!] ?? []).map(({ text }) => text)];
    return members.length > 0
      ? groupOf(
          passages,
          members.map((at): Place => [index, at]),
          names,
          whole,
          false,
        )
      : [];
  }).flat();
}

/** Every list and section among the passages. */
export function groupsIn(passages: Given[], whole: Whole | undefined): Group[] {
  const inOrder = [...passages.keys()].toSorted(
    (one, other) => passages[one]!.sentences[0]!.at - passages[other]!.sentences[0]!.at,
  );
  const sections = new Map<string, { names: string[]; places: Place[] }>();
  for (const index of whole ? inOrder : []) {
    const { document, headings, sentences, isTop } = passages[index]!;
    // A section with no text of its own is made up of those under it.
    const depths = [
      headings.length,
      ...(headings.length > 1 && whole!.heading.test(fold(headings.at(-2)!)) ? [headings.length - 1] : []),
    ];
    for (const depth of depths) {
      const names = headings.slice(0, depth);
      const key = [document, ...names].join('\n');
      if (!sections.has(key))
        sections.set(key, { names: isTop ? [] : names.slice(Number(depth > 1)), places: [] });
      sections.get(key)!.places.push(...sentences.map((_, at): Place => [index, at]));
    }
  }
  return [
    ...inOrder.flatMap((index) => listsIn(passages, index, whole)),
    ...Array.from(sections.values(), ({ names, places }) => groupOf(passages, places, names, whole, true)),
  ];
}

/** The shortest list that holds all of these places. */
export function smallestGroupAround(passages: Given[], places: Place[]): Group | undefined {
  const [[passage] = [0]] = places;
  const listed = places.filter(([, sentence]) => passages[passage]!.sentences[sentence]!.kind);
  return listsIn(passages, passage, undefined)
    .filter((group) => group.items > 1 && listed.includes(places[0]!))
    .filter((group) => listed.every(([, sentence]) => group.places.some(([, member]) => member === sentence)))
    .toSorted((one, other) => one.places.length - other.places.length)[0];
}
