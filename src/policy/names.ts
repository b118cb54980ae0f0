import unhomoglyph from 'unhomoglyph';
import { LIMITS } from '../protocol/limits.ts';

const RESERVED = ['self', 'all', 'owner', 'agent', 'agents', 'every peer', 'node', 'stranger', 'nuncio'];

const LATIN_OR_CJK = /[\p{sc=Common}\p{sc=Latin}\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}]/gu;

/** It needs no table, so it also catches the look-alikes that Unicode has listed since this one was made. */
function mixesAlphabets(name: string): boolean {
  const words = name.match(/[\p{L}\p{M}]+/gu) ?? [];
  return words.some((word) => /\p{sc=Latin}/u.test(word) && /\p{L}/u.test(word.replaceAll(LATIN_OR_CJK, '')));
}

const withoutMarks = (text: string): string => text.normalize('NFKD').replaceAll(/\p{M}/gu, '');

/** What is left of a name to the eye. Capital I passes for l, and case does not count, so i does too. */
function skeletonOf(name: string): string {
  const folded = unhomoglyph(unhomoglyph(withoutMarks(name)).toLowerCase());
  return withoutMarks(folded)
    .toLowerCase()
    .replaceAll('i', 'l')
    .replaceAll(/[^\p{L}\p{N}]|\p{Default_Ignorable_Code_Point}/gu, '');
}

/** A letter and its capital may resemble different letters, so both readings count. */
export function looksLike(one: string, other: string): boolean {
  return (
    skeletonOf(one) === skeletonOf(other) || skeletonOf(one.toLowerCase()) === skeletonOf(other.toLowerCase())
  );
}

export function isReservedName(name: string): boolean {
  return RESERVED.some((word) => looksLike(word, name)) || /^[a-z2-7]{32}$/i.test(name);
}

export function plainName(name: string): string {
  return name
    .normalize('NFKC')
    .replaceAll(/\p{Default_Ignorable_Code_Point}|[^\p{L}\p{M}\p{N} '’._-]/gu, '')
    .replaceAll(/ +/g, ' ')
    .replace(/^[^\p{L}\p{N}]+/u, '')
    .slice(0, LIMITS.nameCharacters)
    .replace(/\p{Surrogate}$/u, '')
    .trim();
}

/** The first name for a new peer: what it claims, made plain, and marked with its id where it could pass for another. */
export function nameForPeer(claimed: string, id: string, taken: string[]): string {
  const name = plainName(claimed) || 'peer';
  const isFree = (each: string): boolean =>
    !isReservedName(each) && !taken.some((other) => looksLike(other, each));
  const marked = `${name}-${id.slice(0, 6)}`;
  return (mixesAlphabets(name) ? [marked] : [name, marked]).find(isFree) ?? `${name}-${id}`;
}
