// As much of UPnP's gateway protocol as one port needs. libp2p's client finds no router of version 1, and
// cannot give a port back: its request names no protocol.
import { createSocket, type RemoteInfo } from 'node:dgram';
import { on, once } from 'node:events';
import { type IncomingMessage, request, type RequestOptions } from 'node:http';
import { DomUtils, parseDocument } from 'htmlparser2';

const SEARCH = [
  'M-SEARCH * HTTP/1.1',
  'HOST: 239.255.255.250:1900',
  'MAN: "ssdp:discover"',
  'MX: 1',
  // A router of version 2 answers to this too.
  'ST: urn:schemas-upnp-org:device:InternetGatewayDevice:1',
  '\r\n',
].join('\r\n');
const CONNECTION_SERVICE = /^urn:schemas-upnp-org:service:WAN(?:IP|PPP)Connection:\d$/;
const REPLY_BYTES = 64 * 1024;

type Xml = Parameters<typeof DomUtils.getElementsByTagName>[1];

export interface Router {
  /** This machine's address on the router's network. */
  client: string;
  service: string;
  control: URL;
}

/** The router answered, and said no. */
export class RouterRefusal extends Error {
  readonly code: number;

  constructor(code: number) {
    super(`UPnP error ${code}`);
    this.code = code;
  }
}

const field = (xml: Xml, name: string): string =>
  DomUtils.textContent(DomUtils.getElementsByTagName(name, xml, true, 1)).trim();

async function fetchXml(url: URL, options: RequestOptions, body?: string): Promise<Xml> {
  const sent = request(url, { ...options, agent: false }).on('error', () => {});
  const [response] = (await once(sent.end(body), 'response')) as [IncomingMessage];
  let text = '';
  for await (const piece of response.setEncoding('latin1')) {
    text += piece as string;
    if (text.length > REPLY_BYTES) throw new Error("The router's reply is too long.");
  }
  const xml = parseDocument(text, { xmlMode: true });
  if (response.statusCode !== 200) throw new RouterRefusal(Number(field(xml, 'errorCode')));
  return xml;
}

/** Resolves to a reader of the reply's fields. The values are this node's own, and need no escaping. */
export async function callRouter(
  { service, control }: Router,
  action: string,
  values: Record<string, string | number>,
  signal: AbortSignal,
): Promise<(name: string) => string> {
  const fields = Object.entries(values).map(([name, value]) => `<${name}>${value}</${name}>`);
  const body =
    '<?xml version="1.0"?><s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/" ' +
    's:encodingStyle="http://schemas.xmlsoap.org/soap/encoding/">' +
    `<s:Body><u:${action} xmlns:u="${service}">${fields.join('')}</u:${action}></s:Body></s:Envelope>`;
  const headers = { 'Content-Type': 'text/xml; charset="utf-8"', SOAPAction: `"${service}#${action}"` };
  const reply = await fetchXml(control, { method: 'POST', headers, signal }, body);
  return (name) => field(reply, name);
}

/** Anyone on the network can answer a search, so an answer may lead only to the host that sent it. */
export async function routerAt(
  location: string,
  sender: string,
  client: string,
  signal: AbortSignal,
): Promise<Router> {
  const atSender = (url: URL): URL => {
    if (url.hostname !== sender) throw new Error('The answer names another host.');
    return url;
  };
  const description = await fetchXml(atSender(new URL(location)), { signal });
  const offered = DomUtils.getElementsByTagName('service', description)
    .filter((each) => CONNECTION_SERVICE.test(field(each, 'serviceType')))
    .map((each) => ({
      client,
      service: field(each, 'serviceType'),
      control: atSender(new URL(field(each, 'controlURL'), field(description, 'URLBase') || location)),
    }));
  // A router may list both a cable's connection and a telephone line's, of which one is in use.
  for (const router of offered.slice(0, -1)) {
    const reply = await callRouter(router, 'GetStatusInfo', {}, signal).catch(() => undefined);
    if (reply?.('NewConnectionStatus') === 'Connected') return router;
  }
  if (offered.length === 0) throw new Error('The device is no router.');
  return offered.at(-1)!;
}

/** Searches the network on which this machine has the address `client`, until `signal` aborts. */
export async function findRouter(client: string, signal: AbortSignal): Promise<Router> {
  await using socket = createSocket('udp4').on('error', () => {});
  await once(socket.bind(0, client), 'listening', { signal });
  socket.setMulticastInterface(client);
  socket.send(SEARCH, 1900, '239.255.255.250');
  for await (const event of on(socket, 'message', { signal })) {
    const [answer, { address }] = event as [Buffer, RemoteInfo];
    const location = /^location:\s*(\S+)/im.exec(answer.toString())?.[1] ?? '';
    const router = await routerAt(location, address, client, signal).catch(() => undefined);
    if (router) return router;
    signal.throwIfAborted();
  }
  throw new Error('No router answered.');
}
