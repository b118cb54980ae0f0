// Prints the folder that holds the fetched Tesseract and Poppler, if any. The node runs this, as a fetch blocks its process.
import { prepareScanPrograms } from './toolchain.js';

const [folder, action] = process.argv.slice(2);
try {
  console.log((await prepareScanPrograms(folder, action === 'fetch')) ?? '');
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
