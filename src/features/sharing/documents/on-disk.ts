import { accessSync, constants, lstatSync, realpathSync } from 'node:fs';
import type { Document } from '../../../store/documents.ts';
import { fileStamp } from '../../../system/file-stamp.ts';
import { unlessFailing } from '../../../system/unless-failing.ts';
import { sheetsOf } from './survey.ts';

/** Null for whatever the Vault would not open. */
const stampAt = (path: string): string | null =>
  unlessFailing(() => {
    const stats = lstatSync(path, { bigint: true });
    accessSync(path, constants.R_OK);
    return stats.isFile() && realpathSync.native(path) === path ? fileStamp(stats) : null;
  }) ?? null;

export const hasSameSheets = (root: string, page: Document): boolean =>
  sheetsOf(page).every(({ path, stamp }) => stampAt(`${root}/${path}`) === stamp);

export const isAsOnDisk = (root: string, document: Document): boolean =>
  stampAt(`${root}/${document.diskPath}`) === document.stamp && hasSameSheets(root, document);
