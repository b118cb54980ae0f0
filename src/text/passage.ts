import type { Passage, Sentence } from '../protocol/jobs.ts';
import { wordsForDate } from './dates.ts';

export type PassageText = Omit<Passage, 'document' | 'hash' | 'language' | 'score'>;

/** All that says what a passage is about: its note's names, its date and the headings above it. */
export function topicOf({ title, aliases, headings, date }: PassageText): string {
  return [title, aliases, ...headings, date && wordsForDate(date)].filter(Boolean).join(' › ');
}

/** The sentences that head this one, outermost first. */
export function leadsOf(sentence: Sentence, sentences: Sentence[]): Sentence[] {
  if (sentence.under === undefined || sentence.under >= sentence.at) return [];
  const lead = sentences.find(({ at }) => at === sentence.under);
  return lead ? [...leadsOf(lead, sentences), lead] : [];
}
