import type { TOKEN_METHODS } from '../../../protocol/catalog/tokens.ts';
import { localTime, mutter, say, table } from '../terminal.ts';
import type { Views } from './view.ts';

export const tokenViews: Views<typeof TOKEN_METHODS> = {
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
