import { keepingAssertions } from '../../gate/assertions.ts';
import type { Caller, Conditions, Handlers } from '../../gate/call.ts';
import type { ListedScope, Scope } from '../../gate/scopes.ts';
import { decideNow, sensitivityOfDocument, standingOf } from '../../gate/standing.ts';
import { sensitivityOf, isOpen, isStricter, strictest, type Labels } from '../../policy/labels.ts';
import { oncePerPlace } from '../../policy/places.ts';
import type { Input, Output } from '../../protocol/catalog/catalog.ts';
import type { Targets } from '../../protocol/catalog/method.ts';
import type { VAULT_METHODS } from '../../protocol/catalog/vault.ts';
import { NuncioError, invalidInput } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { isWithin, selfAndAncestors } from '../../protocol/paths.ts';
import type { Level, Sensitivity } from '../../protocol/terms.ts';
import type { Document } from '../../store/documents.ts';
import { inSlices } from '../../system/slices.ts';
import { unlessFailing } from '../../system/unless-failing.ts';
import { explainer, reasonsIn } from './documents/carry.ts';
import { release } from './documents/follow.ts';
import { openOrClose } from './documents/opening.ts';
import { absenceOf } from './documents/vault-folder.ts';
import type { Peer } from '../../store/peers.ts';
import type { Sharing } from './parts.ts';

const MOST_PATHS_NAMED = 10;

/** What a new peer at that level could draw answers from. */
export function visibleAt({ scopes }: Pick<Sharing, 'scopes'>, level: Level, peer?: Peer): ListedScope {
  return scopes.for({ id: peer?.id ?? '', level, ceiling: peer?.ceiling ?? null }, 'summary.read');
}

function exposureOf(
  core: Sharing,
  path: string,
  sensitivity: Sensitivity,
  before: Labels,
): Output<'label'>['exposure'] {
  const { store } = core;
  const labels = store.labels.current();
  const { owner, floors } = labels;
  const isBeneath = (document: { path: string }): boolean => isWithin(path, document.path);
  const held = store.documents.within(path);
  const beneath = held.filter(({ state }) => state === 'indexed');
  const countIn = (scope: Scope): number => beneath.filter(({ id }) => scope.has(id)).length;
  const [was, is] = [before, labels].map((each) =>
    oncePerPlace({ labels: each, rules: [] }, (place) => sensitivityOf(each, place.path, place.declared)),
  );
  const listed = (some: Labels['owner']): { path: string; sensitivity: Sensitivity }[] =>
    [...some].map(([place, label]) => ({ path: place, sensitivity: label }));
  return {
    documents: beneath.length,
    friend: countIn(visibleAt(core, 'friend')),
    trusted: countIn(visibleAt(core, 'trusted')),
    open: countIn(core.scopes.open()),
    unread: held.filter(({ state }) => state === 'waiting').length,
    newlyExposed: beneath
      .values()
      .filter((document) => isStricter(was!(document), is!(document)))
      .take(MOST_PATHS_NAMED)
      .map((document) => document.path)
      .toArray(),
    looserBeneath: listed(owner).filter(
      (label) => isBeneath(label) && isStricter(sensitivity, label.sensitivity),
    ),
    floorsAbove: listed(floors).filter(
      (floor) => isWithin(floor.path, path) && isStricter(floor.sensitivity, sensitivity),
    ),
    followed: [...store.followed.byPath().values()]
      .flat()
      .filter((record) => isBeneath(record) || isWithin(path, record.origin))
      .map(explainer(store))
      .filter((reason) => reason !== undefined)
      .slice(0, MOST_PATHS_NAMED),
  };
}

/** A label on a mistyped name would protect nothing, and say that it did. */
export function requireExisting({ store, documents }: Sharing, path: string): void {
  const state = store.documents.at(path)?.state;
  if ((state && state !== 'gone') || store.documents.folders().has(path)) return;
  const skipped = documents.skipped.find((each) => isWithin(each.path, path));
  if (skipped)
    throw new NuncioError(
      'not-found',
      `${skipped.path} is never shared, so it takes no label or rule: ${skipped.reason}.`,
    );
  throw new NuncioError(
    'not-found',
    `The vault has no file or folder "${path}".`,
    `Paths are relative to ${documents.root}.`,
  );
}

function fileView(
  { store, documents }: Sharing,
  document: Document,
): Output<'vault.status'>['files'][number] {
  const sensitivity = sensitivityOfDocument(store, document);
  const open = document.state === 'indexed' && isOpen(store.labels.current(), document);
  return { path: document.path, sensitivity, open, ...documents.describe(document) };
}

/** An agent may name a document as it was shown it. */
const pathMeant = ({ store, names }: Sharing, name: string, caller: Caller): string =>
  names.resolve(standingOf(store, caller), name)?.path ?? name;

function raiseFloor(core: Sharing, input: Input<'label'>, caller: Caller): Output<'label'> {
  const { labels } = core.store;
  const path = pathMeant(core, input.path, caller);
  const { floors } = labels.current();
  if (floors.size >= LIMITS.agentRules && !floors.has(path))
    throw new NuncioError(
      'denied',
      `Agents have already set ${LIMITS.agentRules} labels.`,
      'Ask the owner to label a folder instead.',
    );
  labels.set(path, strictest(input.sensitivity, floors.get(path)), 'agent');
  core.documents.follow();
  return { ...input, open: false };
}

/** The owner's label, with all that follows from it. A preview runs this too, and takes it back. */
export function applyLabel({ store, documents }: Sharing, { path, sensitivity, open }: Input<'label'>): void {
  if (open && sensitivity === 'private')
    throw invalidInput(
      'Nobody else sees what is private, so it cannot be open.',
      'Choose friends or trusted.',
    );
  store.labels.set(path, sensitivity, 'owner', open ? (store.documents.folders().get(path) ?? '') : null);
  store.labels.remove(path, 'agent');
  release(store, path);
  documents.follow();
  openOrClose(store, path);
}

/** What the node laid there stays, and nothing becomes open. A preview runs this too, and takes it back. */
export function removeLabel(core: Sharing, { path }: Input<'unlabel'>): void {
  const { store, documents } = core;
  requireExisting(core, path);
  const { owner, floors } = store.labels.current();
  if (!owner.has(path) && !floors.has(path))
    throw new NuncioError(
      'not-found',
      `${path} has no label of its own.`,
      'Label it, or the folder above it.',
    );
  const isCovered = oncePerPlace(
    { labels: store.labels.current(), rules: [] },
    (file) => selfAndAncestors(file.path).find((place) => place === path || owner.has(place)) === path,
  );
  const closing = store.documents
    .within(path)
    .filter((document) => document.isOpened !== 0 && isCovered(document));
  store.documents.update(
    closing.map(({ id }) => id),
    { isOpened: 0 },
  );
  store.labels.remove(path, 'owner');
  store.labels.remove(path, 'agent');
  documents.follow();
}

const sensitivityAt = ({ store }: Sharing, path: string): Sensitivity =>
  sensitivityOf(store.labels.current(), path, store.documents.at(path)?.declared);

function setLabel(core: Sharing, input: Input<'label'>): Output<'label'> {
  const { path, sensitivity, open = false } = input;
  requireExisting(core, path);
  const before = core.store.labels.current();
  keepingAssertions(core.store, () => applyLabel(core, input));
  return { path, sensitivity, open, exposure: exposureOf(core, path, sensitivity, before) };
}

export const vaultConditions: Conditions<Sharing, typeof VAULT_METHODS> = {
  label: (core, { path, sensitivity, open }, caller) =>
    !open &&
    !isStricter(sensitivityOf(core.store.labels.current(), pathMeant(core, path, caller)), sensitivity),
};

export const vaultHandlers: Handlers<Sharing, typeof VAULT_METHODS> = {
  async label(core, input, caller) {
    if (caller.kind !== 'owner') return () => raiseFloor(core, input, caller);
    // A move that has not been noticed yet must carry the old labels before this one is laid over them.
    if (!caller.onBehalfOf) await core.documents.catchUp(input.path);
    return () => setLabel(core, input);
  },

  async unlabel(core, input, caller) {
    if (!caller.onBehalfOf) await core.documents.catchUp(input.path);
    return () => {
      const { path } = input;
      const before = core.store.labels.current();
      keepingAssertions(core.store, () => removeLabel(core, input));
      const sensitivity = sensitivityAt(core, path);
      return { path, sensitivity, open: false, exposure: exposureOf(core, path, sensitivity, before) };
    };
  },

  'vault.progress': ({ documents, running }) => ({
    ...documents.progress(),
    unembedded: running?.meaning.waiting ?? 0,
  }),

  async 'vault.status'(core, { wait }, caller) {
    const { store, documents } = core;
    if (wait) await documents.finish().then(() => core.running?.meaning.embedWaiting());
    documents.follow();
    const present = store.documents.all().filter((document) => document.state !== 'gone');
    if (caller.kind !== 'owner') {
      const agent = standingOf(store, caller);
      const isListed = oncePerPlace(
        { labels: store.labels.current(), rules: store.rules.current() },
        (place) => decideNow(store, agent, 'metadata.read', place).verdict === 'allow',
      );
      const visible = present.filter((each) => each.state === 'indexed' && isListed(each));
      const files = visible.map((each) => ({ ...fileView(core, each), path: core.names.of(agent, each) }));
      return { vault: documents.root, files };
    }
    const skipped = documents.skipped.map((each) => ({
      ...each,
      sensitivity: 'private' as const,
      open: false,
    }));
    const reasonFor = reasonsIn(store);
    const files: Output<'vault.status'>['files'] = skipped;
    await inSlices(present, (document) => {
      const file = fileView(core, document);
      files.push({ ...file, reason: reasonFor(file.path, file.reason) });
    });
    return {
      vault: documents.root,
      absence: absenceOf(store, documents.root),
      files: files.toSorted((one, other) => (one.path < other.path ? -1 : 1)),
    };
  },
};

const MOST_PATHS_SHOWN = 50;

export const vaultTargets = {
  label: (core, { path, sensitivity, open }: Input<'unlabel'> & Partial<Input<'label'>>) => {
    const { store } = core;
    // An error here would tell an agent which paths exist and have labels.
    const unlabelled = (): string =>
      unlessFailing(() =>
        store.database.supposing(
          () => removeLabel(core, { path }),
          () => `Without its label it would be ${sensitivityAt(core, path)}.`,
        ),
      ) ?? 'It has no label to remove.';
    const beneath = store.documents.within(path).filter(({ state }) => state !== 'gone');
    const paths = beneath.slice(0, MOST_PATHS_SHOWN).map((document) => document.path);
    const now = `${path} is ${sensitivityOf(store.labels.current(), path)}, and holds ${beneath.length} files:`;
    const opening = `--open also lets their contacts and their door and wifi codes leave, with no budget. "nuncio vault removed PATH --if-open ${sensitivity}" lists those lines.`;
    return {
      shown: [
        now,
        ...paths,
        ...(beneath.length > paths.length ? ['…'] : []),
        ...(open ? [opening] : []),
        ...(sensitivity ? [] : [unlabelled()]),
      ].join('\n'),
      bound: beneath.map((document) => [document.path, document.stamp]),
    };
  },
} satisfies Targets<Sharing>;
