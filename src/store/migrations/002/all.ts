import { BUDGET } from './budget.ts';
import { GRANTS } from './grants.ts';
import { MODELS } from './models.ts';
import { NAMES } from './names.ts';
import { OPENING } from './opening.ts';
import { OUTBOX } from './outbox.ts';
import { RESTRICTIONS } from './restrictions.ts';
import { SCANS } from './scans.ts';
import { WRITTEN } from './written.ts';

export const FORMAT_2 = [RESTRICTIONS, GRANTS, BUDGET, NAMES, SCANS, MODELS, OPENING, OUTBOX, WRITTEN].join(
  ';',
);
