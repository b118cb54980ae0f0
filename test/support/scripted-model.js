import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** A node finds Qwen Code on this. */
export const PATH_WITH_QWEN = `${join(import.meta.dirname, '../../node_modules/.bin')}:${process.env.PATH}`;

export const KEY = 'scripted-key';

/** An OpenAI-compatible model that makes the given tool calls, one a request, and then says that it is done. */
export async function serveModel(calls) {
  const requests = [];
  const server = createServer(async (request, response) => {
    if (request.headers.authorization !== `Bearer ${KEY}`) return response.writeHead(401).end();
    const body = await json(request);
    requests.push(body);
    const step = body.messages.filter(({ role }) => role === 'tool').length;
    const [name, input] = (body.tools && calls[step]) ?? [];
    const call = {
      index: 0,
      id: `call${step}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
    };
    const message = { role: 'assistant', ...(name ? { tool_calls: [call] } : { content: 'All done.' }) };
    const choice = { index: 0, delta: message, message, finish_reason: name ? 'tool_calls' : 'stop' };
    const reply = JSON.stringify({ id: 'reply', model: 'scripted', choices: [choice] });
    response.setHeader('content-type', body.stream ? 'text/event-stream' : 'application/json');
    response.end(body.stream ? `data: ${reply}\n\ndata: [DONE]\n\n` : reply);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { host: `127.0.0.1:${server.address().port}`, requests };
}
