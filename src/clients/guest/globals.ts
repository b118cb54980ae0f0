// The build puts this before the protocol's code, which is written for Node.
import * as z from 'zod';

// oxlint-disable-next-line unicorn/prefer-node-protocol -- this is the package for browsers
export { Buffer } from 'buffer';

// zod would try to compile its checks, which the page's content security policy forbids.
z.config({ jitless: true });
