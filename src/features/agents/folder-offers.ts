import { dirname, relative } from 'node:path';
import { unescape } from 'minimatch';
import { isBeneath, isFolder } from '../../system/real-path.ts';
import { rulesHere, type Surroundings, type Touch } from './parts.ts';
import { repositoryHolding } from './workspaces.ts';

/** Not the home folder or one above it, nor where programs keep their settings and tokens. */
function mayBeOffered(folder: string, { userHome, workspace }: Surroundings): boolean {
  if (isBeneath(folder, userHome) || (workspace !== undefined && isBeneath(folder, workspace))) return false;
  return (
    !/^\/((proc|sys|dev|run)\/.*|[^/]*)$/.test(folder) &&
    !/^(\.(?!\.(\/|$))|Library(\/|$))/.test(relative(userHome, folder))
  );
}

/** Where a package manager unpacked one dependency, or all of a project's. */
const DEPENDENCY =
  /^.*\/(node_modules|(site|dist)-packages|\.cargo\/registry\/src|go\/pkg\/mod|\.m2\/repository|\.nuget\/packages|\.pub-cache\/hosted|[\d.]+\/gems|usr\/include)(?=\/)/;

/** What "always" offers in place of a file outside the workspace, once the owner has granted another one near it. */
export function folderToOffer(path: string, touch: Touch, surroundings: Surroundings): string | undefined {
  const { userHome } = surroundings;
  const isRead = touch.access === 'read';
  if (touch.onlyNames) return undefined;
  const dependencies = isRead ? DEPENDENCY.exec(path)?.[0] : undefined;
  if (dependencies) return dependencies;
  const granted = rulesHere(surroundings)
    .filter(({ effect, reach }) => effect === 'allow' && reach !== undefined)
    .filter(({ kind }) => kind === 'path' || (isRead && kind === 'read-path'))
    .map(({ pattern }) => unescape(pattern));
  const isRevisited = (folder: string): boolean => granted.some((each) => isBeneath(folder, each));
  const repository = repositoryHolding(path);
  if (repository && mayBeOffered(repository, surroundings))
    return isRevisited(repository) ? repository : undefined;
  if (!isRead || isFolder(path)) return undefined;
  // Downloads, Documents and their like hold unrelated things.
  return [dirname(path), ...granted.map((each) => (isFolder(each) ? each : dirname(each)))].find(
    (folder) =>
      isBeneath(folder, path) &&
      isRevisited(folder) &&
      dirname(folder) !== userHome &&
      mayBeOffered(folder, surroundings),
  );
}
