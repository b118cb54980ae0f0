import type { DatabaseSync, StatementSync } from 'node:sqlite';
import { crc32 } from 'node:zlib';
import type { Language, Passage } from '../../protocol/jobs.ts';
import type { TextView } from '../../protocol/terms.ts';
import { wordsForDate } from '../../text/dates.ts';
import { guessLanguage, ends, formsCompounds, terms } from '../../text/languages.ts';
import { type PassageText, topicOf } from '../../text/passage.ts';
import { words } from '../../text/words.ts';
import type { Rendition } from './document.ts';
import { Damage, type Entry } from './index-database.ts';
import { Vectors } from './vectors.ts';

export const VIEW_BITS: Record<TextView, number> = { redacted: 1, contacts: 2, owner: 4, open: 8 };

/** One stop word of another language is not enough to leave English. */
const HEAD_START = new Map<Language, number>([['en', 1]]);

const STATEMENTS = {
  addDocument: 'INSERT INTO documents VALUES (?, ?, ?, ?)',
  addPassage: 'INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)',
  addTerms: 'INSERT INTO search (rowid, terms) VALUES (?, ?)',
  removeDocument: 'DELETE FROM documents WHERE id = ?',
  removePassages: 'DELETE FROM passages WHERE document = ? RETURNING id',
  removeTerms: 'DELETE FROM search WHERE rowid = ?',
  documents: 'SELECT id, hash FROM documents',
  entries: 'SELECT id, document, views, language, length, day FROM passages',
  terms:
    'SELECT term FROM vocabulary WHERE term >= ?1 AND term < ?1 || char(0x10ffff) AND abs(length(term) - ?2) <= 2',
  unembedded: `SELECT passages.id FROM documents JOIN passages ON document = documents.id
               WHERE NOT isEmbedded AND NOT EXISTS (SELECT 1 FROM pieces WHERE passage = passages.id)
               ORDER BY modified DESC LIMIT ?`,
  markEmbedded: `UPDATE documents SET isEmbedded = NOT EXISTS (
                   SELECT 1 FROM passages WHERE document = ?1 AND id NOT IN (SELECT passage FROM pieces)) WHERE id = ?1`,
  countUnembedded: 'SELECT count(*) AS count FROM documents WHERE NOT isEmbedded',
  occurrences: 'SELECT json_group_array(doc) AS ids FROM occurrences WHERE term = ?',
  startingWith: 'SELECT json_group_array(rowid) AS ids FROM search WHERE search MATCH ?',
  passages: 'SELECT text, checksum FROM passages WHERE document = ? AND views & ? ORDER BY id',
  passage: `SELECT hash, text, checksum FROM passages JOIN documents ON documents.id = document
            WHERE passages.id = ?`,
};
type Statements = Record<keyof typeof STATEMENTS, StatementSync>;

/** SQLite checks its own structure only, and a reply must not say what the note doesn't. */
function textOf(row: Record<string, unknown> | undefined): PassageText {
  const text = String(row?.text);
  if (crc32(text) !== row?.checksum) throw new Damage();
  return JSON.parse(text) as PassageText;
}

export class PassageIndex {
  readonly entries = new Map<number, Entry>();
  readonly vectors: Vectors;
  readonly #database: DatabaseSync;
  readonly #statements: Statements;

  constructor(database: DatabaseSync) {
    this.#database = database;
    try {
      const prepared = Object.entries(STATEMENTS).map(([name, sql]) => [name, database.prepare(sql)]);
      this.#statements = Object.fromEntries(prepared) as Statements;
      this.vectors = new Vectors(database, this.entries);
      this.#loadEntries();
    } catch (error) {
      database.close();
      throw error;
    }
  }

  /** Runs `put` and `remove` calls as one transaction. */
  write(changes: () => void): void {
    this.#database.exec('BEGIN');
    try {
      changes();
      this.#database.exec('COMMIT');
    } catch (error) {
      if (this.#database.isTransaction) this.#database.exec('ROLLBACK');
      this.#loadEntries();
      throw error;
    }
  }

  put(document: number, hash: string, renditions: Rendition[], modified = 0): void {
    this.remove(document);
    this.#statements.addDocument.run(
      document,
      hash,
      modified,
      Number(renditions.every(({ passages }) => passages.length === 0)),
    );
    for (const rendition of renditions) this.#addRendition(document, rendition);
  }

  remove(document: number): void {
    if (this.#statements.removeDocument.run(document).changes === 0) return;
    for (const { id } of this.#statements.removePassages.all(document)) {
      this.#statements.removeTerms.run(Number(id));
      this.vectors.remove(Number(id));
      this.entries.delete(Number(id));
    }
  }

  documents(): [number, string][] {
    return this.#statements.documents.all().map(({ id, hash }) => [Number(id), String(hash)]);
  }

  /** The ids of the passages that hold a term, in order, each as many times as it holds it. */
  occurrences(term: string): number[] {
    return JSON.parse(String(this.#statements.occurrences.get(term)?.ids)) as number[];
  }

  /** The ids of the passages with a word that starts with the term, in order. */
  startingWith(term: string): number[] {
    // A term is only letters, marks and digits, so it cannot leave the quotes.
    return JSON.parse(String(this.#statements.startingWith.get(`"${term}"*`)?.ids)) as number[];
  }

  /** The terms of about that length which start with the letter, whoever may see them. */
  termsLike(letter: string, length: number): string[] {
    return this.#statements.terms.all(letter, length).map(({ term }) => String(term));
  }

  /** Passages that wait for their embeddings, those of the newest notes first. */
  unembedded(limit: number): Entry[] {
    return this.#statements.unembedded.all(limit).map(({ id }) => this.entries.get(Number(id))!);
  }

  countUnembedded(): number {
    return Number(this.#statements.countUnembedded.get()?.count);
  }

  /** The passage may have gone while its pieces were being embedded. */
  embedded({ id, document }: Entry, pieces: [text: string, vector: Int8Array][]): void {
    const entry = this.entries.get(id);
    if (!entry) return;
    this.vectors.add(entry, pieces);
    this.#statements.markEmbedded.run(document);
  }

  passage({ id, document, language, score }: Entry): Passage {
    const row = this.#statements.passage.get(id);
    return {
      ...textOf(row),
      document,
      hash: String(row?.hash),
      language,
      score,
    };
  }

  passagesOf(document: number, view: TextView): PassageText[] {
    const rows = this.#statements.passages.all(document, VIEW_BITS[view]);
    return rows.map(textOf);
  }

  close(): void {
    this.#database.close();
  }

  #addRendition(document: number, rendition: Rendition): void {
    const views = rendition.views.reduce((bits, view) => bits | VIEW_BITS[view], 0);
    for (const passage of rendition.passages) {
      const { date, ...undated } = passage;
      const heading = topicOf(undated);
      // The heading goes in twice, so that its words weigh more.
      const text = [heading, heading, ...passage.sentences.map((sentence) => sentence.text)].join(' ');
      const day = date ? Number(date.replaceAll('-', '')) : null;
      const found = words(text);
      const language = guessLanguage(text, found, HEAD_START);
      const held = terms(found, language);
      const { length } = held;
      if (date) held.push(...terms(words(wordsForDate(date)), language));
      const stored = JSON.stringify(passage);
      const added = this.#statements.addPassage.run(
        document,
        views,
        language,
        length,
        day,
        stored,
        crc32(stored),
      );
      const id = Number(added.lastInsertRowid);
      this.#statements.addTerms.run(
        id,
        (formsCompounds(language) ? [...held, ...held.flatMap(ends)] : held).join(' '),
      );
      this.#remember({ id, document, views, language, length, day });
    }
  }

  #loadEntries(): void {
    this.entries.clear();
    this.vectors.unload();
    for (const row of this.#statements.entries.iterate()) this.#remember(row as unknown as Entry);
  }

  #remember(row: Omit<Entry, 'signs' | 'isInScope' | 'score' | 'held'>): void {
    const { id, document, views, language, length, day } = row;
    this.entries.set(id, {
      id,
      document,
      views,
      language,
      length,
      day,
      signs: undefined,
      isInScope: false,
      score: 0,
      held: 0,
    });
  }
}
