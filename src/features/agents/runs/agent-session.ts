import {
  methods,
  PROTOCOL_VERSION,
  type ClientConnection,
  type NewSessionRequest,
} from '@agentclientprotocol/sdk';
import manifest from '../../../../package.json' with { type: 'json' };
import { INSIDE } from '../../../protocol/agent-sandbox.ts';
import { NuncioError } from '../../../protocol/errors.ts';

const MCP_SERVERS = [{ name: 'nuncio', command: `${INSIDE.tools}/nuncio`, args: ['mcp'], env: [] }];
const LONGEST_SESSION_ID = 500;

/** Opens a new session, or loads the earlier one. No file or terminal method is offered. */
export async function openSession(
  { agent }: ClientConnection,
  cwd: string,
  earlier: string | undefined,
): Promise<{ sessionId: string; isLoadable: boolean }> {
  const { protocolVersion, agentCapabilities } = await agent.request(methods.agent.initialize, {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
    clientInfo: { name: 'nuncio', version: manifest.version },
  });
  if (protocolVersion !== PROTOCOL_VERSION)
    throw new NuncioError('unsupported-version', `The agent does not speak protocol ${PROTOCOL_VERSION}.`);
  const place: NewSessionRequest = { cwd, mcpServers: MCP_SERVERS };
  if (earlier !== undefined) {
    await agent.request(methods.agent.session.load, { ...place, sessionId: earlier });
    return { sessionId: earlier, isLoadable: true };
  }
  const { sessionId } = await agent.request(methods.agent.session.new, place);
  if (typeof sessionId !== 'string' || sessionId.length > LONGEST_SESSION_ID)
    throw new NuncioError('malformed', 'The agent gave no usable session id.');
  return { sessionId, isLoadable: agentCapabilities?.loadSession === true };
}
