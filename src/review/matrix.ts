import { isOnOffer } from '../actors/reach.ts';
import { decideNow } from '../actors/standing.ts';
import type { Asker } from '../policy/bond-engine.ts';
import type { Output } from '../protocol/catalog/catalog.ts';
import { isWithin, parentOf, selfAndAncestors } from '../protocol/paths.ts';
import type { Document } from '../store/documents.ts';
import { READS } from '../protocol/terms.ts';
import type { Store } from '../store/store.ts';
import { alike, bondedPeers, newcomers, offeredDocuments } from './audience.ts';

const MOST_FOLDERS = 50;
const MOST_PEERS = 30;

type Matrix = Output<'review.matrix'>;

function cellFor(store: Store, asker: Asker, groups: Document[][]): Matrix['folders'][0]['cells'][0] {
  return READS.map((operation) => {
    const tally = { operation, allowed: 0, asked: 0, of: 0 };
    for (const group of groups.filter(([first]) => isOnOffer(first!, operation))) {
      const { verdict } = decideNow(store, asker, operation, group[0]);
      tally.of += group.length;
      if (verdict === 'allow') tally.allowed += group.length;
      if (verdict === 'approval-required') tally.asked += group.length;
    }
    return tally;
  });
}

/** A row for the folder as a whole, then one for each folder in it. */
export function matrixOf(store: Store, folder: string): Matrix {
  const documents = offeredDocuments(store).filter(({ path }) => isWithin(folder, path));
  const childHolding = ({ path }: Document): string | undefined =>
    selfAndAncestors(parentOf(path)).find((place) => place !== folder && parentOf(place) === folder);
  const children = [...Map.groupBy(documents, childHolding)]
    .flatMap(([path, held]) => (path === undefined ? [] : { path, held }))
    .toSorted((one, other) => one.path.localeCompare(other.path));
  const peers = bondedPeers(store);
  const askers = [...peers.slice(0, MOST_PEERS), ...newcomers(store)];
  return {
    askers: askers.map(({ name }) => name),
    folders: [{ path: folder, held: documents }, ...children.slice(0, MOST_FOLDERS)].map(({ path, held }) => {
      const groups = alike(store, held);
      return {
        path,
        documents: held.length,
        cells: askers.map(({ asker }) => cellFor(store, asker, groups)),
      };
    }),
    leftOut: {
      folders: Math.max(0, children.length - MOST_FOLDERS),
      peers: Math.max(0, peers.length - MOST_PEERS),
    },
  };
}
