import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { routerAt } from '../../../src/confined/diplomat/upnp.ts';

// Routers that miniupnpd, in test/lab, does not imitate.
const HOST = '127.0.0.1';
let server, description;

const service = (type, control) =>
  `<service><serviceType>urn:schemas-upnp-org:service:${type}</serviceType><controlURL>${control}</controlURL></service>`;

beforeAll(async () => {
  server = createServer(({ method, url }, response) =>
    response.end(
      method === 'GET' ? description : `<NewConnectionStatus>${url.slice(1)}</NewConnectionStatus>`,
    ),
  );
  await once(server.listen(0, HOST), 'listening');
});
afterAll(() => server.close());

function routerWith(services, host = HOST) {
  description = `<root>${services}</root>`;
  return routerAt(`http://${host}:${server.address().port}/`, HOST, HOST, AbortSignal.timeout(30_000));
}

test('of several connections, the one in use is taken', async () => {
  const [idle, used] = [service('WANIPConnection:1', '/Idle'), service('WANPPPConnection:1', '/Connected')];
  for (const services of [idle + used, used + idle, used])
    expect((await routerWith(services)).control.pathname).toBe('/Connected');
});

test('an answer that names another host, is no router or is too long is passed over', async () => {
  const good = service('WANIPConnection:2', '/control');
  await expect(routerWith(good)).resolves.toMatchObject({ client: HOST });
  await expect(routerWith(good, 'localhost')).rejects.toThrow('another host');
  const elsewhere = service('WANIPConnection:2', `http://localhost:${server.address().port}/`);
  await expect(routerWith(elsewhere)).rejects.toThrow('another host');
  await expect(routerWith(service('Printer:1', '/control'))).rejects.toThrow('no router');
  await expect(routerWith(good + ' '.repeat(70_000))).rejects.toThrow('too long');
});
