import type { MONITORING_METHODS } from '../../../protocol/catalog/monitoring.ts';
import { EXIT } from '../invocation.ts';
import { say } from '../terminal.ts';
import type { Views } from './view.ts';

export const monitoringViews: Views<typeof MONITORING_METHODS> = {
  health: {
    show({ health, troubles }) {
      say(health);
      for (const trouble of troubles) say(`  ${trouble}`);
    },
    exit: ({ health }) => (health === 'ok' ? EXIT.done : EXIT.failed),
    isAnonymous: true,
  },
  metrics: {
    show({ text }) {
      for (const line of text.trimEnd().split('\n')) say(line);
    },
  },
};
