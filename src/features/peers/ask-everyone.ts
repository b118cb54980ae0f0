import type { Parts } from '../../gate/parts.ts';
import { isInGoodStanding } from '../../gate/standing.ts';
import type { RequestResult } from '../../protocol/catalog/asking.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import { asNuncioError } from '../../protocol/errors.ts';

type Needs = Pick<Parts, 'store'>;

const AT_ONCE = 32;

/** One peer's failure takes its own line, and spoils no other's answer. */
export async function askEveryone(
  { store }: Needs,
  ask: (peer: string) => Promise<RequestResult>,
): Promise<Output<'ask.all'>> {
  const peers = store.peers.all().filter(isInGoodStanding);
  const answers: Output<'ask.all'>['answers'] = [];
  const turns = peers.entries();
  async function work(): Promise<void> {
    for (const [index, { id, name }] of turns) {
      answers[index] = await ask(id).catch((thrown: unknown) => {
        const { code, message } = asNuncioError(thrown);
        return { peer: name, error: { code, message } };
      });
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return { answers };
}
