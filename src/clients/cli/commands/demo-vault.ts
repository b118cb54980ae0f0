import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const NOTES = {
  'cabin/arriving.md': `# Arriving at the cabin

The last bus from the station leaves at 18:40, and stops by the red boathouse.
From there it is ten minutes on foot, uphill.

The wifi network is called Birchwood, and the wifi password is otter-lantern-42.

Turn the water on at the blue valve under the kitchen sink. In winter, let it run for a minute.
`,
  'cabin/sauna.md': `# The sauna

It takes about 45 minutes to heat. Use the birch logs from the left stack; those on the right are still damp.
Leave the door open afterwards, so that the benches dry.
`,
  'diary/selling.md': `# Selling up

The estate agent valued the house at 210,000. Nobody is to know before spring.
`,
};

export const DEMO_STORY = {
  sharedFolder: 'cabin',
  question: 'What is the wifi network at the cabin called?',
  privateQuestion: 'What did the estate agent value the house at?',
};

export function writeDemoVault(folder: string): string {
  for (const [path, text] of Object.entries(NOTES)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}
