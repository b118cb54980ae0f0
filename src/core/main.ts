/** The Core's bundle. The command line loads it only for the commands that need the node's own files. */
export { answerRpc } from '../features/access/json-rpc.ts';
export { openRpcDocument } from '../protocol/catalog/open-rpc.ts';
export { startLoneWorker } from '../sandbox/lone-worker.ts';
export { examine } from './doctor.ts';
export { checkedName, initNode, refuseExistingNode } from './init.ts';
export { openCore, storedSettings } from './open.ts';
export { startNode } from './start.ts';
export { restoreNode } from './restore.ts';
