import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createBrainHandlers } from '../../../src/confined/brain/handlers.ts';
import { compose } from '../../../src/policy/compose.ts';
import { render } from '../../../src/policy/draft.ts';
import { JOBS } from '../../../src/protocol/jobs.ts';
import { createVaultHandlers } from '../../../src/confined/vault/handlers.ts';
import { FILE_LIMITS } from '../../../src/confined/vault/limits.ts';
import { Parser } from '../../../src/confined/vault/parser.ts';
import { newFolder } from '../../support/folders.js';

/** Shared, since a parser is slow to start from the sources. */
const parser = new Parser(FILE_LIMITS);

export function scopeOf(documents) {
  const bitmap = Buffer.alloc((Math.max(0, ...documents) >> 3) + 1);
  for (const document of documents) bitmap[document >> 3] |= 1 << (document & 7);
  return bitmap.toString('base64');
}

/** A real folder with these files, indexed as documents 1, 2, 3 and so on. */
export async function indexedFolder(contents, { embedder, reranker } = {}) {
  const root = newFolder('nuncio-vault');
  onTestFinished(() => rmSync(root, { recursive: true }));
  const folders = { vault: join(root, 'vault'), index: join(root, 'index') };
  mkdirSync(folders.vault);
  const write = (path, content) => {
    mkdirSync(dirname(join(folders.vault, path)), { recursive: true });
    writeFileSync(join(folders.vault, path), content);
  };
  for (const [path, content] of Object.entries(contents)) write(path, content);

  const vault = createVaultHandlers(folders, parser, embedder, embedder);
  const index = async (files) => JOBS.vault.index.output.parse(await vault.index({ files })).files;
  const files = await index(Object.keys(contents).map((path, at) => ({ document: at + 1, path })));
  const search = (
    question,
    { view = 'redacted', documents = files.map((file) => file.document), limit } = {},
  ) => JOBS.vault.search.output.parse(vault.search({ question, view, scope: scopeOf(documents), limit }));
  const sentences = (question, options) =>
    search(question, options).passages.flatMap((passage) => passage.sentences);
  const found = (question, options) => sentences(question, options).map(({ text }) => text);
  const rendered = ({ passages }, choice) => {
    const uses = compose(passages, JOBS.brain.pick.output.parse(choice));
    const pathOf = (document) => Object.keys(contents)[document - 1];
    return uses.length > 0 ? render({ type: 'summary', uses }, pathOf, 'redacted').content : undefined;
  };
  const embed = async () => {
    while ((await vault.embed({ hasModels: true })).waiting > 0);
  };
  const nearest = async (question, documents = files.map((file) => file.document)) =>
    JOBS.vault.nearest.output.parse(
      await vault.nearest({ question, view: 'redacted', scope: scopeOf(documents) }),
    );
  /** The reply as the Core would send it, by meaning if there are models; nothing for "not found". */
  const reply = async (question) => {
    const result = reranker ? await nearest(question) : search(question);
    return rendered(
      result,
      await createBrainHandlers(reranker)[reranker ? 'rerank' : 'pick']({ question, ...result }),
    );
  };
  const answer = async (question) => (await reply(question))?.answer;
  if (embedder) await embed();
  return {
    root,
    folders,
    vault,
    files,
    write,
    index,
    embed,
    search,
    nearest,
    sentences,
    found,
    reply,
    answer,
  };
}
