import { isOnOffer } from '../../gate/standing.ts';
import { prospect } from '../../gate/subject.ts';
import type { Input, Output } from '../../protocol/catalog/catalog.ts';
import { isWithin, parentOf, selfAndAncestors } from '../../protocol/paths.ts';
import { READS } from '../../protocol/terms.ts';
import type { Document } from '../../store/documents.ts';
import {
  bondedPeers,
  grouping,
  type Named,
  NEWCOMERS,
  offeredDocuments,
  type ReviewNeeds,
} from './audience.ts';

const MOST_FOLDERS = 50;
const MOST_PEERS = 30;

type Matrix = Output<'review.matrix'>;

/** A row for the folder as a whole, then one for each folder in it. */
export function matrixOf(
  { store, gate }: ReviewNeeds,
  { folder, ifResumed }: Input<'review.matrix'>,
): Matrix {
  let isPaused = false;
  const cellFor = ({ who }: Named, groups: Document[][]): Matrix['folders'][0]['cells'][0] =>
    READS.map((operation) => {
      const tally = { operation, allowed: 0, asked: 0, of: 0 };
      for (const group of groups.filter(([first]) => isOnOffer(first!, operation))) {
        const explained = gate.explainDecision(who, prospect(store), { operation, path: group[0]!.path });
        const { verdict } = (ifResumed && explained.ifResumed) || explained.decision;
        isPaused ||= explained.ifResumed !== undefined;
        tally.of += group.length;
        if (verdict === 'allow') tally.allowed += group.length;
        if (verdict === 'approval-required') tally.asked += group.length;
      }
      return tally;
    });
  const alike = grouping(store);
  const documents = offeredDocuments(store).filter(({ path }) => isWithin(folder, path));
  const childHolding = ({ path }: Document): string | undefined =>
    selfAndAncestors(parentOf(path)).find((place) => place !== folder && parentOf(place) === folder);
  const children = [...Map.groupBy(documents, childHolding)]
    .flatMap(([path, held]) => (path === undefined ? [] : { path, held }))
    .toSorted((one, other) => one.path.localeCompare(other.path));
  const peers = bondedPeers(store);
  const askers = [...peers.slice(0, MOST_PEERS), ...NEWCOMERS];
  return {
    askers: askers.map(({ name }) => name),
    folders: [{ path: folder, held: documents }, ...children.slice(0, MOST_FOLDERS)].map(({ path, held }) => {
      const groups = alike(held);
      return {
        path,
        documents: held.length,
        cells: askers.map((asker) => cellFor(asker, groups)),
      };
    }),
    isPaused,
    leftOut: {
      folders: Math.max(0, children.length - MOST_FOLDERS),
      peers: Math.max(0, peers.length - MOST_PEERS),
    },
  };
}
