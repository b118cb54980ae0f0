import { breachOf } from '../../gate/assertions.ts';
import type { Outcome } from '../../gate/operation.ts';
import { OWNER, type Principal, principalOf } from '../../gate/principal.ts';
import { isOnOffer, nameOf, standingOf } from '../../gate/standing.ts';
import { type Prospect, prospect } from '../../gate/subject.ts';
import { strictestOf } from '../../policy/bond-engine.ts';
import type { AuditRecord } from '../../protocol/audit.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import { type Operation, READS, type Verdict } from '../../protocol/terms.ts';
import type { ToolAction } from '../../protocol/tool-calls.ts';
import { REQUEST_INTENTS } from '../../protocol/wire.ts';
import type { Store } from '../../store/store.ts';
import { toolCall } from '../agents/tool-calls.ts';
import { bondedPeers, grouping, NEWCOMERS, offeredDocuments, type ReviewNeeds } from './audience.ts';
import { askedIn, askerIn, whatWasAsked } from './traces.ts';

type Preview = Output<'review.change'>;

/** One asker, one operation, and documents or a tool that are decided alike. */
interface Question {
  who: string;
  operation: Operation;
  paths: string[];
  decide(): Verdict;
}

const MOST_EXAMPLES = 5;
const LATEST_RECORDS = 1000;
/** Each is parsed again and looks at the disk. */
const LATEST_TOOL_CALLS = 200;

/** A preview is of what a change gives away, which a pause would only put off. */
const unpaused = ({ decision, ifResumed }: Pick<Outcome<unknown>, 'decision' | 'ifResumed'>): Verdict =>
  (ifResumed ?? decision).verdict;

const verdictOn = ({ gate, store }: ReviewNeeds, who: Principal, asked: Prospect): Verdict =>
  unpaused(gate.explainDecision(who, prospect(store), asked));

function questionsFor(core: ReviewNeeds, place: string): Question[] {
  const { store } = core;
  const groups = grouping(store, [place])(offeredDocuments(store)).map((group) => ({
    first: group[0]!,
    paths: group.map(({ path }) => path),
  }));
  const subjects = [
    ...READS.flatMap((operation) =>
      groups.flatMap(({ first, paths }) =>
        isOnOffer(first, operation) ? { operation, path: first.path, paths } : [],
      ),
    ),
    ...store.tools
      .all()
      .flatMap(({ name, isEnabled }) =>
        isEnabled ? { operation: 'task.submit' as const, tool: name, paths: [name] } : [],
      ),
  ];
  return [...bondedPeers(store), ...NEWCOMERS].flatMap(({ name, who }) =>
    subjects.map((subject) => ({ ...subject, who: name, decide: () => verdictOn(core, who, subject) })),
  );
}

/** The past requests that a change could bear on, newest first. */
function pastRequests(store: Store): AuditRecord[] {
  const records = store.audit.find({ last: LATEST_RECORDS }).toReversed();
  const toolCalls = new Set(
    records.filter(({ intent }) => intent === 'toolcall').slice(0, LATEST_TOOL_CALLS),
  );
  const isRequest = ({ kind, intent, actor }: AuditRecord): boolean =>
    kind === 'served' && actor !== OWNER.id && Object.hasOwn(REQUEST_INTENTS, intent);
  return records.filter((record) => toolCalls.has(record) || isRequest(record));
}

/** The reverse of `describeAction`, in whose words the audit keeps a tool call. */
function actionFrom(words: string): ToolAction {
  const [, verb, rest = ''] = /^(run|read|write|use the tool) (.*)$/s.exec(words) ?? [];
  if (verb === 'read' || verb === 'write') return { type: verb, path: rest };
  return verb === 'run' ? { type: 'command', text: rest } : { type: 'tool', name: rest };
}

/** What the gate makes of a past request now, going by the documents that it named or drew on. */
function decideAgain(core: ReviewNeeds, record: AuditRecord): Verdict {
  const { path, tool, cwd, actions } = askedIn(record);
  const who = principalOf(record.peer ?? record.actor);
  if (actions && cwd)
    return unpaused(
      core.gate.explainDecision(who, toolCall(core), {
        call: { agent: '', cwd, actions: actions.map(actionFrom) },
      }),
    );
  const paths = path
    ? [core.names.resolve(standingOf(core.store, who), path)?.path ?? path]
    : tool
      ? []
      : record.resources;
  const verdicts = (paths.length > 0 ? paths : [undefined]).map((each) =>
    verdictOn(core, who, { operation: record.intent as Operation, tool, path: each, isTold: true }),
  );
  return strictestOf(verdicts);
}

function shiftsIn(questions: Question[], before: Verdict[], after: Verdict[]): Preview['access'] {
  const shifted = questions.flatMap(({ who, operation, paths }, index) =>
    before[index] === after[index]
      ? []
      : { shift: { who, operation, before: before[index]!, after: after[index]! }, paths },
  );
  return [...Map.groupBy(shifted, ({ shift }) => JSON.stringify(shift)).values()].map((same) => {
    const paths = same.flatMap((each) => each.paths);
    return { ...same[0]!.shift, count: paths.length, examples: paths.slice(0, MOST_EXAMPLES) };
  });
}

/** Asks the gate everything twice: as things stand, and with the change at `place` made. */
export function previewChange(core: ReviewNeeds, place: string, apply: () => void): Preview {
  const { store } = core;
  const questions = questionsFor(core, place);
  const records = pastRequests(store);
  const assertions = store.rules.assertions();
  const survey = () => ({
    access: questions.map((question) => question.decide()),
    past: records.map((record) => decideAgain(core, record)),
    open: new Set(core.scopes.open().documents.map(({ path }) => path)),
    breaches: assertions.map((assertion) => breachOf(store, assertion)),
  });
  const [before, after] = [survey(), store.database.supposing(apply, survey)];
  const access = shiftsIn(questions, before.access, after.access);
  const gaining = new Set(
    access.flatMap((shift) =>
      shift.operation === 'summary.read' && shift.before === 'deny' ? shift.who : [],
    ),
  );
  return {
    access,
    opened: after.open.difference(before.open).size,
    closed: before.open.difference(after.open).size,
    broken: assertions.flatMap(({ id, peer, path }, index) => {
      const breach = after.breaches[index];
      return breach && !before.breaches[index] ? { id, who: nameOf(store, peer), path, place: breach } : [];
    }),
    past: records.flatMap((record, index) => {
      const verdicts = { before: before.past[index]!, after: after.past[index]! };
      if (verdicts.before === verdicts.after) return [];
      const { sequence, time } = record;
      return { sequence, time, who: askerIn(store, record), what: whatWasAsked(record), ...verdicts };
    }),
    replayed: records.length,
    unanswered: records.filter(
      (record) =>
        record.intent === 'summary.read' &&
        record.responseType === 'not-found' &&
        gaining.has(askerIn(store, record)),
    ).length,
  };
}
