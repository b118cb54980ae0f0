// The baseline: an A2A agent that repeats each message. It has no encryption, signature, search or audit.
import { randomUUID } from 'node:crypto';
import { AgentCard, Role } from '@a2a-js/sdk';
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server';
import { jsonRpcHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express from 'express';

const card = AgentCard.fromJSON({
  name: 'echo',
  capabilities: {},
  supportedInterfaces: [{ protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
});

const executor = {
  async execute({ userMessage, contextId }, bus) {
    bus.publish(
      AgentEvent.message({ ...userMessage, messageId: randomUUID(), contextId, role: Role.ROLE_AGENT }),
    );
    bus.finished();
  },
  async cancelTask() {},
};

const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
const server = express()
  .use(jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }))
  .listen(0, '127.0.0.1', () => process.send(server.address().port));
// Connections sit idle during the other subject's rounds, and must not be closed under the next request.
server.keepAliveTimeout = 0;
process.on('disconnect', () => process.exit());
