import { extname } from 'node:path/posix';
import { LIMITS } from '../protocol/limits.ts';
import type { TextView } from '../protocol/terms.ts';
import { redact } from './redaction.ts';

/** What Notion puts after the name of each page and folder. */
const EXPORT_ID = /(?<=[^\s./]) ?[ _-][0-9a-f]{32}(?=(?:_all)?(?:\.\w+)?(?:\/|$))/g;
/** Taken off a real name too, so that no file can pass for another's tagged name. */
const TAG = /(?: \(#[0-9a-f]{10}\))+(?=(?:\.\w+)?$)/;
const ROOM_FOR_TAG = 40;

export const withoutTag = (name: string): string => name.replace(TAG, '');
export const withoutIds = (path: string): string => withoutTag(path.replace(EXPORT_ID, ''));

/** The path as that view may see it. Several documents can have the same. */
export function plainNameOf(path: string, view: TextView): string {
  const name = redact(withoutIds(path), view);
  if (name.length <= LIMITS.pathCharacters - (name === path ? 0 : ROOM_FOR_TAG)) return name;
  return `…${name.slice(ROOM_FOR_TAG - LIMITS.pathCharacters).toWellFormed()}`;
}

export function taggedName(name: string, tag: string): string {
  const extension = /^\.\w{1,10}$/.test(extname(name)) ? extname(name) : '';
  return `${name.slice(0, name.length - extension.length)} (#${tag})${extension}`;
}
