import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generatedDocs } from './generated-docs.js';

for (const [path, text] of Object.entries(generatedDocs()))
  writeFileSync(join(import.meta.dirname, '..', path), text);
