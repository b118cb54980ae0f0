import type { Block } from '../blocks.ts';
import { isNextTo, type Line, type Piece } from './pdf-layout.ts';
import { type Annotation, partsOf } from './pdf-page.ts';
import { oneLine } from './table.ts';

/** Printed words that stand together. */
type Phrase = Piece & { pieces: Piece[] };

interface Property {
  block: Block;
  field: Annotation;
  /** Of its printed label. */
  size: number;
}

/** All but the lines and boxes that are printed to be filled in. */
const PRINTED = /(?:(?!_{2}|\.{4}|…{2})[^☐□❏○◯])(?<!_{2}|\.{2})(?:(?!_{2}|\.{4}|…{2})[^☐□❏○◯])*/g;
/** In font sizes. */
const NEAR = 2;

const isBox = ({ checkBox, radioButton }: Annotation): boolean => Boolean(checkBox || radioButton);
const onValueOf = (box: Annotation): string | undefined => box.exportValue ?? box.buttonValue;
const isChecked = (box: Annotation): boolean => box.fieldValue !== 'Off' && box.fieldValue === onValueOf(box);
const asName = (label = ''): string => oneLine(label).replace(/[\s:：*_]+$/, '');

function phrasesOf(pieces: Piece[], fields: Annotation[]): Phrase[] {
  const phrases: Phrase[] = [];
  for (const piece of pieces) {
    const last = phrases.at(-1);
    const isBetween = (field: Annotation): boolean =>
      isBeside(field, piece) && field.left > last!.left && field.left < piece.left;
    if (piece.text.trim() === '') {
      if (last) last.text += ' ';
    } else if (last && isNextTo(last, piece) && !fields.some(isBetween))
      Object.assign(last, {
        text: last.text + piece.text,
        right: piece.right,
        pieces: [...last.pieces, piece],
      });
    else phrases.push({ ...piece, pieces: [piece] });
  }
  return phrases.filter(({ text }) => /[\p{L}\p{N}]/u.test(text));
}

function isBeside({ bottom, top }: Annotation, { baseline, size }: Piece): boolean {
  return baseline + size / 3 >= bottom && baseline + size / 3 <= top;
}

function valueOf({ fieldValue, options }: Annotation): string {
  const shown = (value: string): string =>
    options?.find(({ exportValue }) => exportValue === value)?.displayValue ?? value;
  return oneLine([fieldValue ?? []].flat().map(shown).join(', '));
}

/** Each filled-in field with its label, and the printed text that is left. */
export function readForm(
  pieces: Piece[],
  annotations: Annotation[],
  page: number,
): { printed: Piece[]; properties: Property[] } {
  const fields = annotations.filter(
    (field) => isBox(field) || field.fieldType === 'Tx' || field.fieldType === 'Ch',
  );
  if (fields.length === 0) return { printed: pieces, properties: [] };
  const printed = pieces.flatMap((piece) => partsOf(piece, PRINTED));
  const phrases = phrasesOf(printed, fields);
  const nearest = (among: Phrase[], distanceOf: (phrase: Phrase) => number): Phrase | undefined =>
    among.toSorted((one, other) => distanceOf(one) - distanceOf(other))[0];
  const after = (box: Annotation): Phrase | undefined =>
    phrases.find((it) => isBeside(box, it) && it.left > box.left && it.left - box.right < it.size * NEAR);
  const options = new Set(fields.filter(isBox).map(after));
  const names = phrases.filter((phrase) => !options.has(phrase));
  const before = (field: Annotation): Phrase | undefined => {
    const beside = names.filter((it) => isBeside(field, it) && (it.left + it.right) / 2 < field.left);
    const phrase = nearest(beside, ({ left }) => -left);
    const isNearer = (other: Annotation): boolean =>
      !isBox(other) && isBeside(other, phrase!) && other.left > phrase!.left && other.left < field.left;
    return phrase && !fields.some(isNearer) ? phrase : undefined;
  };
  const above = (field: Annotation): Phrase | undefined => {
    const isOver = ({ left, right, baseline, size }: Phrase): boolean =>
      left < field.right &&
      right > field.left &&
      baseline > field.top - size &&
      baseline < field.top + size * NEAR;
    return nearest(names.filter(isOver), ({ baseline }) => baseline);
  };

  const used = new Set<Phrase | undefined>();
  const properties = [...Map.groupBy(fields, ({ fieldName }) => fieldName).values()].flatMap((group) => {
    const field = group[0]!;
    const isLoneBox = isBox(field) && group.every((box) => onValueOf(box) === onValueOf(field));
    const chosen = group.find(isChecked);
    let value = valueOf(field);
    if (isLoneBox) value = chosen ? 'checked' : 'not checked';
    else if (isBox(field)) value = chosen ? oneLine(after(chosen)?.text ?? value) : 'none chosen';
    if (field.password || value === '') return [];

    const label = before(field) ?? (isLoneBox && after(field) ? undefined : above(field));
    const beside = asName([label?.text, isLoneBox ? after(field)?.text : ''].join(' '));
    const [tooltip, name] = [asName(field.alternativeText), asName(field.fieldName)];
    const own = name
      .replace(/\[\d+\]/g, '')
      .split('.')
      .at(-1)!
      .replaceAll('_', ' ');
    const labels = [tooltip === name ? '' : tooltip, beside, tooltip, own].filter(Boolean);
    // Printed words that say more than the tooltip stay where they are.
    if (labels[0]?.toLowerCase().includes(beside.toLowerCase())) used.add(label);
    if (isBox(field)) for (const box of group) used.add(after(box));
    const [text = value, ...readings] = labels.map((each) => `${each}: ${value}`);
    return {
      field,
      size: (label ?? after(field))?.size ?? 0,
      block: { kind: 'property', text, line: page, readings } satisfies Block,
    };
  });
  const gone = new Set([...used].flatMap((phrase) => phrase?.pieces ?? []));
  return { printed: printed.filter((piece) => !gone.has(piece)), properties };
}

/** Puts each property above the first line that is printed below its field, and so under the right heading. */
export function withProperties(lines: Line[], properties: Property[]): Line[] {
  const all = [...lines];
  for (const { block, field, size } of properties) {
    const below = all.findIndex(({ baseline }) => baseline < field.bottom - 1);
    const line = {
      cells: [block.text],
      left: field.left,
      right: field.right,
      baseline: field.bottom,
      size,
      block,
    };
    all.splice(below === -1 ? all.length : below, 0, line);
  }
  return all;
}
