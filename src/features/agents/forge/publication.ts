// What a run would put on the forge, and the card that shows it. Nothing here sends anything.
import type { CardDraft } from '../../../gate/cards.ts';
import { agentOfRun } from '../../../gate/principal.ts';
import { redact } from '../../../policy/redaction.ts';
import type { Input } from '../../../protocol/catalog/catalog.ts';
import { COPY_LIMITS } from '../../../protocol/copies.ts';
import { invalidInput, NuncioError } from '../../../protocol/errors.ts';
import {
  branchName,
  type Forge,
  FORGE_LIMITS,
  OWN_WORDS,
  type Publication,
} from '../../../protocol/forges.ts';
import type { RunChanges } from '../../../protocol/runs.ts';
import type { Run } from '../../../store/runs.ts';
import { marked, shownOnCard } from '../runs/changes.ts';
import { branchOf, type CopyNeeds, workOnCopy } from '../runs/copies.ts';
import { apiOf, forgeApi } from './api.ts';
import { forgeOf, isAt, noForge } from './forges.ts';
import { remoteOf } from './start.ts';

export const PUBLISH = 'runs.publish';

type Wishes = Omit<Input<'runs.publish'>, 'id'>;
type Draft = Pick<CardDraft, 'summary' | 'reason' | 'shows'> & { publication: Publication };

interface Proposal {
  title: string;
  body: string;
  base: string;
  /** Any other commit goes on the base as it is now, so that it brings back nothing that was removed since. */
  forksHead: { commit: string } | undefined;
  warning: string;
}

const forPublic = (text: string): string => redact(text, 'redacted').toWellFormed();

function bodyOf(...parts: (string | false | undefined)[]): string {
  const text = parts.filter(Boolean).join('\n\n');
  if (text.length <= FORGE_LIMITS.textCharacters) return `${forPublic(text)}\n\n${OWN_WORDS}`.trim();
  throw invalidInput(`The text is over ${FORGE_LIMITS.textCharacters} characters, too long for the forge.`);
}

/** The issue or pull request that started the run, if it is in that repository. */
export const numberOn = ({ url }: Forge, { details: { subject } }: Run): number | undefined =>
  isAt(url, subject?.repository) ? subject?.number : undefined;

function comment({ id, agent }: Run, { url }: Forge, number: number, body: string): Draft {
  if (body === OWN_WORDS) throw invalidInput(`Run ${id} has said nothing.`, 'Give the text as its body.');
  return {
    publication: { id, url, comment: number, body },
    summary: `${agent} has a comment for #${number} of ${url}`,
    reason: 'Approving posts this comment, as the account of your token.',
    shows: [
      { title: 'To', text: `#${number} of ${url}` },
      { title: 'Comment', text: body },
    ],
  };
}

/** No line of the diff can close its fence. */
function fenced(patch: string): string {
  const longest = patch.match(/`+/g)?.reduce((most, { length }) => Math.max(most, length), 0) ?? 0;
  const fence = '`'.repeat(Math.max(3, longest + 1));
  return `${fence}diff\n${patch}${fence}`;
}

async function pullRequest(
  core: CopyNeeds,
  run: Run,
  forge: Forge,
  { title, body, base, forksHead, warning }: Proposal,
): Promise<Draft> {
  const { id, agent, details } = run;
  const [{ url }, branch] = [forge, branchOf(id)];
  // The forge is asked, and not the store, since a push may have arrived just before a kill.
  const isPushed = await forgeApi(core, forge).hasBranch(branch);
  const earlier = details.published?.url === url ? details.published : undefined;
  const isOpen = isPushed && earlier !== undefined;
  const fetched = async (name: string) =>
    workOnCopy(core, id, 'fetch', { ...(await remoteOf(core, forge)), ref: `refs/heads/${name}` });
  const onto = !isPushed && !earlier && forksHead ? forksHead : await fetched(isPushed ? branch : base);
  const staging = { onto: onto.commit, since: earlier?.tree, message: title, author: agent };
  const { commit, tree, ...changes } = await workOnCopy(core, id, 'stage', staging);
  if (changes.files.length === 0 && (isOpen || !isPushed))
    throw invalidInput(`Run ${id} has no changes that ${url} lacks.`);
  if (changes.patch.length > COPY_LIMITS.patchCharactersOnCard)
    throw new NuncioError('diff-too-large', `The diff of run ${id} is too long for a card.`);
  const into = isOpen ? earlier.link : `a new pull request into ${base}`;
  const words = [
    { title: 'Title', text: title },
    { title: 'Body', text: body },
  ];
  return {
    publication: { id, url, commit, tree, branch, base, title, body: isOpen ? '' : body, isOpen },
    summary: `${agent} has ${isOpen ? 'more for its' : 'a'} pull request for ${url}: ${title}`,
    reason: `Approving pushes this diff as one commit, with your token. The repository's CI may run it.${warning}`,
    shows: [
      { title: 'To', text: `The branch ${branch} of ${url}, for ${into}` },
      ...words.slice(0, isOpen ? 1 : 2),
      ...shownOnCard(marked(run, changes)),
    ],
  };
}

async function draftOf(core: CopyNeeds, run: Run, changes: RunChanges, wishes?: Wishes): Promise<Draft> {
  const forge = forgeOf(core, run.workspace);
  if (!forge) throw noForge(run.workspace);
  apiOf(forge);
  const { subject, start } = run.details;
  const [api, number] = [forgeApi(core, forge), numberOn(forge, run)];
  const said = wishes?.body ?? core.store.runs.lastOf(run.id, 'text');
  if (wishes?.comment) return comment(run, forge, wishes.comment, bodyOf(said));
  if (!wishes && number && changes.files.length === 0) return comment(run, forge, number, bodyOf(said));
  if (subject?.pull && !number) throw invalidInput(`Run ${run.id} did not start from ${forge.url}.`);

  const pull = subject?.pull && (await api.pullRequest(number!));
  const isFork = pull && !(isAt(forge.url, pull.head.repo?.full_name) && !pull.head.ref.startsWith('refs/'));
  // On a branch of the owner's, the fork's code would run in CI with the repository's secrets.
  if (isFork && !wishes) return comment(run, forge, number!, bodyOf(said, fenced(changes.patch)));
  const warning = isFork
    ? ` The branch also gets the fork's own commits from #${number}, which are not shown here.`
    : '';
  const target = pull ? pull[isFork ? 'base' : 'head'].ref : start?.branch;
  const base = wishes?.base ?? branchName.safeParse(target).data ?? (await api.defaultBranch());
  const asked = run.triggerName ? subject?.title : core.store.runs.lastOf(run.id, 'prompt');
  const [line = ''] = forPublic(wishes?.title ?? (asked?.trim() || `Changes of run ${run.id}`)).split('\n');
  const title = line
    .replaceAll(/\p{Cc}/gu, ' ')
    .slice(0, FORGE_LIMITS.titleCharacters)
    .toWellFormed();
  const body = bodyOf(said, number !== undefined && `${pull ? 'For' : 'Closes'} #${number}.`);
  return pullRequest(core, run, forge, {
    title,
    body,
    base,
    warning,
    forksHead: isFork ? start : undefined,
  });
}

/** Without the owner's wishes it is what a trigger's run offers by itself. */
export async function publicationCard(
  core: CopyNeeds,
  run: Run,
  changes: RunChanges,
  wishes?: Wishes,
): Promise<CardDraft> {
  const { publication, summary, ...draft } = await draftOf(core, run, changes, wishes);
  return {
    ...draft,
    kind: 'changes',
    asker: agentOfRun(run.id).id,
    summary: summary.slice(0, 200).toWellFormed(),
    call: { method: PUBLISH, input: publication },
    fingerprint: changes.fingerprint,
  };
}
