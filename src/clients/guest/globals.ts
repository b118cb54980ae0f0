// The build puts this before the protocol's code, which is written for Node.
import '../../system/no-eval.ts';

// oxlint-disable-next-line unicorn/prefer-node-protocol -- this is the package for browsers
export { Buffer } from 'buffer';
