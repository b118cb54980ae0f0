import * as z from 'zod';
import { DIRECT_ADDRESS, LISTEN_ADDRESS } from './addresses.ts';
import { LIMITS } from './limits.ts';
import { hostAndPort } from './link-webhooks.ts';
import { isLoopbackUrl, MODEL_LIMITS } from './model.ts';
import { sensitivity } from './terms.ts';

export const displayName = z
  .string()
  .trim()
  .min(1)
  .max(LIMITS.nameCharacters)
  .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N} '’._-]*$/u, "may hold letters, digits, spaces and ' . _ -");

const listenAddress = z
  .string()
  .regex(LISTEN_ADDRESS, 'must look like /ip4/0.0.0.0/tcp/4747, with /ws after it for WebSocket');

const announcedAddress = z
  .string()
  .regex(DIRECT_ADDRESS, 'must look like /dns4/home.example.org/tcp/4747')
  .refine((address) => {
    const [, family = '', host = '', , port] = address.split('/');
    const isHost =
      family === 'ip4'
        ? z.ipv4().safeParse(host).success
        : family !== 'ip6' || z.ipv6().safeParse(host).success;
    return isHost && Number(port) >= 1 && Number(port) <= 65_535;
  }, 'must have a real host and a port from 1 to 65535');

const httpListener = (meaning: string, initial: string): z.ZodDefault<z.ZodString> =>
  z
    .string()
    .refine(
      (address) => address === '' || hostAndPort(address),
      'must look like 127.0.0.1:8787 or [::1]:8787',
    )
    .default(initial)
    .describe(
      `${meaning} Port 0 takes a free port and keeps it across restarts. An empty value turns it off.`,
    );

const httpsOrigin = (meaning: string): z.ZodDefault<z.ZodString> =>
  z
    .string()
    .refine(
      (url) => url === '' || (/^https:\/\/[^/?#@]+\/?$/i.test(url) && URL.canParse(url)),
      'must be an https address with no path, such as https://desk.example.ts.net',
    )
    .default('')
    .describe(`${meaning} It may be empty.`);

/** Every setting, with its default and meaning. A key that is not here is an error. */
export const SETTINGS = {
  name: displayName.describe('The name that this node gives to new peers.'),
  vault: z
    .string()
    .min(1)
    .describe(
      'The one folder that can be shared. Labels that share are kept only if it holds the same notes.',
    ),
  'network.listen': z
    .array(listenAddress)
    .max(8)
    .default(['/ip4/0.0.0.0/tcp/0'])
    .describe('Where peers reach the node. Port 0 takes a free port and keeps it across restarts.'),
  'network.announce': z
    .array(announcedAddress)
    .max(LIMITS.announcedAddresses)
    .default([])
    .describe(
      'Addresses that lead to the node from outside, such as a forwarded port. Invites carry them first.',
    ),
  'network.mdns': z
    .boolean()
    .default(false)
    .describe('Find bonded peers on the local network, and be seen there.'),
  'network.upnp': z.boolean().default(false).describe('Ask the router to forward a port to the node.'),
  'webhooks.listen': httpListener('Where webhooks are received.', ''),
  'guests.listen': httpListener("Where the guests' page and its socket are served.", ''),
  'guests.publicUrl': httpsOrigin(
    'The HTTPS address at which guests reach their page, through a reverse proxy.',
  ),
  'console.listen': httpListener('Where the web console is served.', '127.0.0.1:0'),
  'console.publicUrl': httpsOrigin('The HTTPS address at which a phone reaches the console.'),
  'limits.requestsPerMinute': z.int().min(1).default(60).describe('Requests a minute for each bonded peer.'),
  'limits.disclosurePercent': z
    .number()
    .min(0)
    .max(100)
    .default(25)
    .describe('How much of a document one peer may be told before the owner is asked. 100 lifts the budget.'),
  'limits.disclosureCharacters': z
    .int()
    .min(0)
    .default(2400)
    .describe('The least allowance for each document. A shorter one can leave whole without a card.'),
  'limits.auditRecords': z
    .int()
    .min(1000)
    .default(1_000_000)
    .describe('Past so many records in the store, the oldest tenth moves to an archive file.'),
  'redact.contacts': z
    .boolean()
    .default(true)
    .describe('Remove e-mail addresses and phone numbers from what peers are told.'),
  'webhooks.publicUrl': z
    .union([z.literal(''), z.url({ protocol: /^https?$/ })])
    .default('')
    .describe('The address at which senders reach the webhook listener, for the payload URLs.'),
  'workers.rest': z
    .boolean()
    .default(true)
    .describe(
      'Save memory by ending the Brain and the Tools while they are idle. The next call waits for their start.',
    ),
  'notify.desktop': z
    .boolean()
    .default(true)
    .describe(
      'Raise a desktop notification when a card comes, a run ends or the node has a fault. It says no more than that.',
    ),
  'approve.from_cli': z
    .boolean()
    .default(false)
    .describe('Let an agent approve its own tool calls, once each. Never in a run that a trigger started.'),
  'agents.ceiling': sensitivity
    .default('public')
    .describe('The most sensitive documents that agents may read.'),
  'runs.memoryMegabytes': z
    .int()
    .min(0)
    .default(0)
    .describe("A run that uses more memory is ended. 0 is half of the machine's."),
  'runs.processes': z.int().min(8).default(1024).describe('A run that has more processes is ended.'),
  'runs.cpuPercent': z
    .int()
    .min(1)
    .max(100)
    .default(75)
    .describe("How many of the machine's cores runs are started on, rounded up to a whole core."),
  'runs.diskMegabytes': z
    .int()
    .min(1)
    .default(10_240)
    .describe('A run whose process writes more to its copy, packages, home and /tmp is ended.'),
  'search.by': z
    .enum(['meaning', 'keywords'])
    .default('meaning')
    .describe(
      'How answers are found: "meaning", which downloads two models (951 MB, once for each user), or "keywords".',
    ),
  'model.file': z
    .string()
    .regex(/^(\/|$)/, 'must be an absolute path')
    .default('')
    .describe('A GGUF file, which the node serves in a sandbox. It may be empty.'),
  'model.url': z
    .string()
    .refine(
      (url) => url === '' || isLoopbackUrl(url),
      'must be an http address on loopback, such as http://127.0.0.1:11434',
    )
    .default('')
    .describe('An OpenAI-compatible server on this machine, outside the sandbox. It may be empty.'),
  'model.name': z.string().max(200).default('').describe('The model to ask your own model server for.'),
  'model.timeoutSeconds': z
    .number()
    .min(1)
    .max(MODEL_LIMITS.longestTimeoutSeconds)
    .default(30)
    .describe('How long an answer waits for the model before it falls back to picked sentences.'),
  'model.secondsPerHour': z
    .number()
    .min(0)
    .max(3600)
    .default(300)
    .describe('Model time for each peer, and for all agents together. The owner has no quota.'),
} as const;

export type SettingKey = keyof typeof SETTINGS;
export type Setting<Key extends SettingKey> = z.output<(typeof SETTINGS)[Key]>;
export type AllSettings = { [Key in SettingKey]: Setting<Key> };

export const SETTING_KEYS = Object.keys(SETTINGS) as [SettingKey, ...SettingKey[]];
export const settingKey = z.enum(SETTING_KEYS, {
  error: (issue) => `there is no setting ${JSON.stringify(issue.input)}; "nuncio config get" lists them`,
});
