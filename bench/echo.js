import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';

const HEADERS = { 'content-type': 'application/json', 'a2a-version': '1.0' };

async function postWithFetch(url, body) {
  return (await fetch(url, { method: 'POST', headers: HEADERS, body })).json();
}

async function postWithHttp(url, body, agent) {
  const [response] = await once(
    request(url, { method: 'POST', headers: HEADERS, agent }).end(body),
    'response',
  );
  return json(response);
}

/**
 * Starts the A2A echo in its own process, and resolves to two ways to send it a text and check the reply.
 * The caller is much of an echo's cost: fetch is what the SDK's client uses, and node:http is the leaner.
 */
export async function startEcho(cleanup) {
  const server = fork(join(import.meta.dirname, 'echo-server.js'));
  cleanup.defer(() => server.kill());
  const [port] = await Promise.race([once(server, 'message'), once(server, 'exit').then(() => [])]);
  if (!port) throw new Error('the echo did not start');
  const agent = cleanup.adopt(new Agent({ keepAlive: true }), (each) => each.destroy());

  const echoBy = (post) => async (text) => {
    const message = { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text }] };
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'SendMessage', params: { message } });
    const reply = await post(`http://127.0.0.1:${port}/`, body, agent);
    if (reply.result?.message?.parts[0].text !== text)
      throw new Error(`the echo replied ${JSON.stringify(reply)}`);
  };
  return { byFetch: echoBy(postWithFetch), byHttp: echoBy(postWithHttp) };
}
