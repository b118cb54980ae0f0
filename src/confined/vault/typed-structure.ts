import type { Block } from './blocks.ts';

const ITEM =
  /^(?<indent>[ \t]*)(?:(?:[-*+–] |[•●○◦▪‣·\p{Co}] ?|(?<number>\d{1,2}(?:[.)] |[、．）]|\.(?=\p{sc=Han}))|\(\d{1,2}\) |[a-h]\) ))\s*(?=\S)|(?=[☐☑☒✅]|\[[ xX]\] ))/u;
/** A task's state, as Markdown, Logseq and word processors write it. */
const BOX = /^(?:(?<done>\[[xX]\] |[☑☒✅] ?|DONE )|\[ \] |☐ ?|(?:TODO|LATER|DOING|NOW) )/u;
/** As Logseq and Dataview write one. */
const PROPERTY = /^\s*(?<name>\p{L}[\p{L}\p{N} _-]{0,40}):: +(?<value>.*)/u;
const FIELD_IN_TEXT = /[[(](\p{L}[\p{L}\p{N} _-]{0,40}):: +([^[\]()\n]{0,200})[\])]/gu;
const HEADING = /^(?<level>#{1,6}) (?<name>.+)/;
const UNDERLINE = /^\s*(?:={3,}|-{3,})\s*$/;
const IN_CAPITALS = /^(?=.*\p{Lu}{3})[\p{Lu}\p{N} '’&/-]{3,60}$/u;
const MAY_HOLD_ANY = /^[\s\p{P}\p{S}\p{N}\p{Co}]|^.\)|\n|::|^\p{Lu}{3}/u;

/** These are for the programs that keep a note, and say nothing to a reader. */
const BOOKKEEPING =
  /^(?:sensitivity|private|public|publish(?:ed)?|dg .*|share|draft|layout|template|css ?class(?:es)?|id|uu?id|guid|slug|permalink|url|weight|order|toc|collapsed|heading|background color|icon|banner.*|cover.*|(?:featured )?images?|thumbnail|sidebar.*|nav .*|redirect.*|comments|lang(?:uage)?|logseq.*)$/i;

export function propertyBlocks(key: string, value: string, line: number): Block[] {
  const name = key.replace(/[_-]+|(?<=\p{Ll})(?=\p{Lu})/gu, ' ').trim();
  if (BOOKKEEPING.test(name) || value.trim() === '') return [];
  return [{ kind: 'property', text: `${name}: ${value.trim()}`, line, readings: [`${key}: ${value}`] }];
}

/** Several such lines are a list, though they have no bullets. */
const isBare = (line: string): boolean =>
  /^.{0,48}[^\s.!?,;:。！？，；：]\s*$/u.test(line) && !ITEM.test(line);

function withBox(block: Block): Block {
  const box = block.kind === 'item' && BOX.exec(block.text);
  return box ? { ...block, text: block.text.slice(box[0].length), isDone: !!box.groups?.done } : block;
}

/** Finds the lists, headings and properties that people type by hand, in any format. */
export function withTypedStructure(blocks: Block[], isPaged = false): Block[] {
  const result: Block[] = [];
  let indents: number[] = [];

  function itemAt(indent: number): number {
    indents = [...indents.filter((each) => each < indent), indent];
    return indents.length;
  }

  for (const block of blocks) {
    const isText = block.kind === 'prose' || block.kind === 'lines' || block.kind === 'item';
    if (!isText || !MAY_HOLD_ANY.test(block.text)) {
      result.push(block);
      continue;
    }
    const lines = block.text.replace(FIELD_IN_TEXT, '$1: $2').split('\n');
    const isBareList =
      block.kind === 'prose' &&
      lines.filter(isBare).length > 1 &&
      lines.every((each) => isBare(each) || !/[^\s:：]\s*$/.test(each));
    let open: Block | undefined;
    for (const [at, text] of lines.entries()) {
      const line = block.line + (isPaged ? 0 : at);
      const add = (own: Partial<Block>): Block => {
        const { kind, number: _number, isDone: _isDone, ...shared } = block;
        const rest = at === 0 ? block : { ...shared, kind: kind === 'item' ? 'prose' : kind };
        result.push(withBox({ ...rest, text, line, ...own }));
        return result.at(-1)!;
      };
      const [property, heading] = [PROPERTY.exec(text)?.groups, HEADING.exec(text)?.groups];
      // A year or a price may start a wrapped line, and "1." a German date.
      const item = block.kind !== 'item' && !/^\s*\d\d?\. \p{L}+ \d{4}/u.test(text) && ITEM.exec(text);
      const isNested = block.depth !== undefined;
      if (property) {
        result.push(...propertyBlocks(property.name!, property.value!, line));
        if (result.at(-1)?.line === line && isNested && at > 0) result.at(-1)!.depth = block.depth!;
        open = undefined;
      } else if (item) {
        const { indent = '', number } = item.groups ?? {};
        const depth = (block.depth ?? 0) + itemAt(indent.length);
        open = add({
          kind: 'item',
          text: text.slice(item[0].length),
          depth,
          ...(number && { number: number.trim() }),
        });
      } else if (!isNested && (heading || (!open && UNDERLINE.test(lines[at + 1] ?? '')))) {
        add({
          kind: 'heading',
          text: heading?.name ?? text,
          depth: heading?.level?.length ?? (lines[at + 1]!.includes('=') ? 1 : 2),
        });
        open = undefined;
      } else if (!isNested && !open && IN_CAPITALS.test(text)) add({ isBold: true });
      else if (isBareList)
        add(isBare(text) ? { kind: 'item', number: '', depth: (block.depth ?? 0) + 1 } : {});
      else if (open && (open.kind !== 'item' || isNested || /^[\s\p{Ll}]/u.test(text)))
        open.text += `\n${text}`;
      else if (!UNDERLINE.test(text)) open = add({});
    }
  }
  return result;
}
