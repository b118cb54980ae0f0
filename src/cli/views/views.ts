import type { CATALOG } from '../../protocol/catalog/catalog.ts';
import { askingViews } from './asking.ts';
import { auditViews } from './audit.ts';
import { nodeViews } from './node.ts';
import { peerViews } from './peers.ts';
import { vaultViews } from './vault.ts';
import type { Views } from './view.ts';

export const VIEWS: Partial<Views<typeof CATALOG>> = {
  ...askingViews,
  ...auditViews,
  ...nodeViews,
  ...peerViews,
  ...vaultViews,
};
