import { AGENT, isAgent, OWNER, type Principal } from '../../gate/principal.ts';
import { IN_CONTAINERS } from '../../protocol/containers.ts';
import { NuncioError, invalidInput } from '../../protocol/errors.ts';
import type { JobInput, JobOutput, JobQueue } from '../../protocol/jobs.ts';
import type { SettingKey } from '../../protocol/settings.ts';
import { MINUTE, SECOND } from '../../protocol/time.ts';
import type { ModelChoice } from '../../sandbox/model-host.ts';
import { checkModelFile, findModelServer } from '../../sandbox/model-server.ts';
import type { Settings } from '../../store/settings.ts';
import type { Store } from '../../store/store.ts';
import { takingTurns } from '../../system/turns.ts';

export function modelChoice(settings: Settings): ModelChoice {
  const url = settings.get('model.url');
  return { file: settings.get('model.file'), url, name: url && settings.get('model.name') };
}

/** Refuses a model that cannot work, also while the node is down. */
export async function checkModelSetting(settings: Settings, key: SettingKey, value: unknown): Promise<void> {
  if (!value || (key !== 'model.file' && key !== 'model.url')) return;
  if (key === 'model.url' && IN_CONTAINERS)
    throw invalidInput(
      "A container cannot reach a server on the machine's loopback.",
      'Attach a GGUF file with the Compose profile "model".',
    );
  if (key === 'model.file') {
    checkModelFile(value as string);
    await findModelServer();
  }
  const other = key === 'model.file' ? 'model.url' : 'model.file';
  if (settings.get(other))
    throw invalidInput(
      `A node has one model, and ${other} is set.`,
      `Unset it first: nuncio config set ${other} ""`,
    );
}

const QUOTA_PERIOD_MS = 60 * MINUTE;

type Written = JobOutput<'brain', 'write'>;
type Task = Omit<JobInput<'brain', 'write'>, 'timeoutMs'>;

/** Lets one question at a time at the model, so that each asker's time is known before their next turn. */
export class ModelTurns {
  readonly #store: Store;
  readonly #brain: JobQueue<'brain'>;
  readonly #inTurn = takingTurns();

  constructor(store: Store, brain: JobQueue<'brain'>) {
    this.#store = store;
    this.#brain = brain;
  }

  /** Nothing, where the node has no model. Waiting for a turn counts towards the timeout, not the quota. */
  async write(asker: Principal, question: string, extract: string): Promise<Written | undefined> {
    const { settings } = this.#store;
    if (!settings.get('model.file') && !settings.get('model.url')) return undefined;
    const task: Task = { question, extract, through: settings.get('model.file') ? 'model' : 'bridge' };
    // Agents share one quota, or a new name would be a new one.
    const account = (isAgent(asker) ? AGENT : asker).id;
    if (this.#quotaLeft(account) <= 0) return { fallback: 'over-quota' };
    const deadline = performance.now() + settings.get('model.timeoutSeconds') * SECOND;
    return this.#inTurn(() => this.#takeTurn(account, task, deadline));
  }

  async #takeTurn(account: string, task: Task, deadline: number): Promise<Written> {
    const started = performance.now();
    const quota = this.#quotaLeft(account);
    if (quota <= 0) return { fallback: 'over-quota' };
    const timeoutMs = Math.ceil(Math.min(quota, deadline - started));
    if (timeoutMs <= 0) return { fallback: 'slow' };
    // Paid ahead, so that a crash forgives nothing.
    this.#spend(account, timeoutMs);
    const written = await this.#brain
      .call('write', { ...task, timeoutMs })
      .catch((error: unknown): Written => ({
        fallback: error instanceof NuncioError && error.code === 'timeout' ? 'slow' : 'down',
      }));
    if ('fallback' in written && written.fallback === 'slow')
      return { fallback: timeoutMs >= quota ? 'over-quota' : 'slow' };
    this.#spend(account, Math.ceil(performance.now() - started) - timeoutMs);
    return written;
  }

  #openAccounts(): Record<string, { since: number; spentMs: number }> {
    const accounts = Object.entries(this.#store.facts.get('modelTime') ?? {});
    return Object.fromEntries(accounts.filter(([, { since }]) => Date.now() - since < QUOTA_PERIOD_MS));
  }

  #quotaLeft(account: string): number {
    if (account === OWNER.id) return Infinity;
    const quota = this.#store.settings.get('model.secondsPerHour') * SECOND;
    return quota - (this.#openAccounts()[account]?.spentMs ?? 0);
  }

  #spend(account: string, milliseconds: number): void {
    if (account === OWNER.id) return;
    const accounts = this.#openAccounts();
    const { since, spentMs } = accounts[account] ?? { since: Date.now(), spentMs: 0 };
    accounts[account] = { since, spentMs: Math.max(0, spentMs + milliseconds) };
    this.#store.facts.set('modelTime', accounts);
  }
}
