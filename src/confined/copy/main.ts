// Does one job on a run's copy of a workspace. It is the only place where the node runs git on one.
import { ANSWER_LINE, type CopyAnswer, type CopyJobs, roleFor } from '../../protocol/copies.ts';
import { isDiskFull, NuncioError } from '../../protocol/errors.ts';
import { assertConfined } from '../../sandbox/probe.ts';
import { apply } from './apply.ts';
import { compare } from './compare.ts';
import { ORDERS } from './git.ts';
import { make } from './make.ts';
import { fetch, push } from './remote.ts';
import { stage } from './stage.ts';

const JOBS: { [Job in keyof CopyJobs]: (input: CopyJobs[Job]) => CopyAnswer<Job> } = {
  make,
  compare,
  apply,
  fetch,
  stage,
  push,
};

function outcome(): unknown {
  try {
    return JOBS[ORDERS.job as keyof CopyJobs](ORDERS.input);
  } catch (thrown) {
    const other = new NuncioError(isDiskFull(thrown) ? 'disk-full' : 'unavailable', String(thrown));
    const { code, message, hint } = thrown instanceof NuncioError ? thrown : other;
    return { error: { code, message, hint } };
  }
}

await assertConfined(roleFor(ORDERS.job));
// These become files of the owner's project.
process.umask(0o022);
const answer = Buffer.from(JSON.stringify(outcome())).toString('base64');
process.stdout.write(answer.replaceAll(/.{1,900}/g, `${ANSWER_LINE}$&\n`));
