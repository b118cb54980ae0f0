import type * as McpBundle from '../../mcp/main.ts';
import type { Define } from '../define.ts';
import { EXIT, Invocation } from '../invocation.ts';
import { connectToUrl } from '../remote.ts';

export function addMcp(define: Define): void {
  const about = {
    words: 'mcp',
    description: "Serve this node's methods to an agent, as MCP tools on standard input and output.",
    example: 'mcp',
  };
  define(about, async ({ home, remote, credentials }) => {
    const { serveMcp } = (await import(new URL('mcp.js', import.meta.url).href)) as typeof McpBundle;
    // A connection for each call outlives any restart of the node.
    await serveMcp(async (method, input, signal) => {
      const invocation = new Invocation({ home: home.root }, credentials);
      const client = await (remote ? connectToUrl(remote) : invocation.connect({ isAnonymous: true }));
      signal.addEventListener('abort', () => client.close());
      return client.call(method, input).finally(() => client.close());
    });
    return EXIT.done;
  });
}
