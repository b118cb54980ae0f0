import type { Views } from '../define.ts';
import { readSecret } from '../prompts.ts';
import { drawQrCode, say, table, localTime, mutter } from '../terminal.ts';

const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

const showNotifying = ({ isOn }: { isOn: boolean }): void =>
  say(
    isOn
      ? 'ntfy is told when something waits or a run ends.'
      : 'ntfy is off. Turn it on with "nuncio ntfy on".',
  );

export const accessViews: Views = {
  pair: {
    show({ url }) {
      drawQrCode(url);
      say(url);
      say('Open this on your phone within five minutes. It works once, and whoever opens it can act as you.');
    },
  },
  'devices.list': {
    show({ devices }) {
      if (devices.length === 0) return say('No browser is signed in. "nuncio pair" adds a phone.');
      table(
        ['ID', 'NAME', 'AT', 'BY', 'SINCE', 'UNTIL'],
        devices.map((each) => [
          each.id,
          each.name,
          each.origin,
          each.openedWith,
          dayOf(each.created),
          dayOf(each.expires),
        ]),
      );
    },
  },
  'devices.revoke': { show: () => say('It is signed out.') },
  'passkeys.list': {
    show({ passkeys }) {
      if (passkeys.length === 0) return say("There is no passkey. Enrol one on the console's Devices page.");
      table(
        ['ID', 'NAME', 'HOST', 'SINCE'],
        passkeys.map(({ id, name, host, created }) => [id, name, host, dayOf(created)]),
      );
    },
  },
  'passkeys.remove': {
    show: ({ remaining }) =>
      say(
        remaining > 0
          ? 'It is removed.'
          : 'The last passkey is removed, so a browser approves without a touch.',
      ),
  },
  'ntfy.status': { show: showNotifying },
  'ntfy.off': { show: showNotifying },
  'ntfy.on': {
    show: showNotifying,
    hidden: ['topicUrl'],
    input: async (_given, { credentials }) => ({
      topicUrl: (await credentials.isOwner()) ? await readSecret('topic URL') : '',
    }),
  },
  'tokens.add': {
    show({ name, token }) {
      // Only the token goes to standard output, so that it can be sent to a file.
      mutter(`The token ${name} is shown only now. Keep it in a file that only you can read.`);
      say(token);
    },
  },
  'tokens.list': {
    show({ tokens }) {
      if (tokens.length === 0) return say('No tokens. "nuncio tokens add NAME" makes one.');
      return table(
        ['NAME', 'SCOPE', 'MADE'],
        tokens.map(({ name, scope, created }) => [name, scope, localTime(created)]),
      );
    },
  },
  'tokens.revoke': { show: () => say('The token no longer works.') },
};
