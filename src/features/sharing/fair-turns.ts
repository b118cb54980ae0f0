import { AGENT, isAgent, OWNER, type Principal } from '../../gate/principal.ts';
import { NuncioError } from '../../protocol/errors.ts';

/** More would wait past the time that their asker does. */
const MOST_WAITING_PER_ASKER = 16;

/** One piece of work at a time. The owner's goes first, and the other askers take turns, however much each has waiting. */
export class FairTurns {
  /** In the order of their next turns. */
  readonly #lines = new Map<string, (() => void)[]>();
  #isBusy = false;

  async take<Result>(asker: Principal, work: () => Promise<Result>): Promise<Result> {
    // Agents share one line, or a new name would be a new turn.
    const account = (isAgent(asker) ? AGENT : asker).id;
    if (this.#isBusy) {
      const line = this.#lines.get(account) ?? [];
      if (line.length >= MOST_WAITING_PER_ASKER && account !== OWNER.id) throw new NuncioError('busy');
      this.#lines.set(account, line);
      await new Promise<void>((resolve) => line.push(resolve));
    }
    this.#isBusy = true;
    try {
      return await work();
    } finally {
      this.#passOn(account);
    }
  }

  #passOn(served: string): void {
    const own = this.#lines.get(served);
    if (own && this.#lines.delete(served)) this.#lines.set(served, own);
    const [account] = this.#lines.has(OWNER.id) ? [OWNER.id] : this.#lines.keys();
    const line = account === undefined ? [] : this.#lines.get(account)!;
    this.#isBusy = line.length > 0;
    line.shift()?.();
    if (account !== undefined && line.length === 0) this.#lines.delete(account);
  }
}
