// Prints the path of llama-server, fetching it if need be. The node runs this, as a fetch blocks its process.
import { SetupError } from './common.js';
import { prepareModelServer } from './toolchain.js';

try {
  console.log(await prepareModelServer());
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
