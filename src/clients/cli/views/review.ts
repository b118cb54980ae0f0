import type { REVIEW_METHODS, Trace } from '../../../protocol/catalog/review.ts';
import { say, styled, table } from '../terminal.ts';
import { showDecision } from './rules.ts';
import type { Views } from './view.ts';

function showTrace(trace: Trace): void {
  say(styled('bold', trace.title));
  showDecision(trace);
  if (trace.machine) say(`  The ${trace.machine} machine: ${trace.states.join(' → ')}`);
  for (const path of trace.documents) say(styled('dim', `  ${path}`));
}

export const reviewViews: Views<typeof REVIEW_METHODS> = {
  'review.record': { show: showTrace },
  'review.request': { show: showTrace },
  'review.matrix': {
    show({ askers, folders, leftOut, isPaused }) {
      const rows = folders.flatMap(({ path, documents, cells }) =>
        cells.map((reads, index) => [
          path,
          String(documents),
          askers[index]!,
          ...reads.map(
            ({ allowed, asked }) =>
              [allowed && `${allowed} allowed`, asked && `${asked} ask`].filter(Boolean).join(', ') || '-',
          ),
        ]),
      );
      table(['FOLDER', 'FILES', 'WHO', 'LIST', 'SUMMARY', 'QUOTE', 'FILE'], rows);
      if (isPaused)
        say(
          'The node is paused, so for now nobody gets anything. With --if-resumed, this shows what holds after that.',
        );
      if (leftOut.folders + leftOut.peers > 0)
        say(`${leftOut.folders} more folders and ${leftOut.peers} more peers are not shown.`);
    },
  },
};
