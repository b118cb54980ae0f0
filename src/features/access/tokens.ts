import { hash, randomBytes } from 'node:crypto';
import type { Handlers } from '../../gate/call.ts';
import type { Parts } from '../../gate/parts.ts';
import type { Token, TOKEN_METHODS } from '../../protocol/catalog/console.ts';
import type { Targets } from '../../protocol/catalog/method.ts';
import { invalidInput, noSuch } from '../../protocol/errors.ts';

type Needs = Pick<Parts, 'store' | 'events'>;

const tokensOf = ({ store }: Needs): (Token & { hash: string })[] => store.facts.get('tokens') ?? [];

export function findToken(core: Needs, token: string, scope: Token['scope']): Token | undefined {
  const wanted = hash('sha256', token);
  return tokensOf(core).find((each) => each.hash === wanted && each.scope === scope);
}

export const tokenHandlers: Handlers<Needs, typeof TOKEN_METHODS> = {
  'tokens.add'(core, { name, scope }) {
    if (tokensOf(core).some((each) => each.name === name))
      throw invalidInput(
        `There is a token named ${name} already.`,
        `Choose another name, or run "nuncio tokens revoke ${name}".`,
      );
    const token = `nuncio_${randomBytes(32).toString('base64url')}`;
    const made = { name, scope, created: Date.now() };
    core.store.facts.set('tokens', [...tokensOf(core), { ...made, hash: hash('sha256', token) }]);
    return { ...made, token };
  },

  'tokens.list': (core) => ({
    tokens: tokensOf(core).map(({ name, scope, created }) => ({ name, scope, created })),
  }),

  'tokens.revoke'(core, { name }) {
    const others = tokensOf(core).filter((each) => each.name !== name);
    if (others.length === tokensOf(core).length) throw noSuch(`token ${name}`, 'tokens list');
    core.store.facts.set('tokens', others);
    core.store.database.afterCommit(() => core.events.emit('token-revoked', name));
    return {};
  },
};

export const tokenTargets = {
  token: (core, { name }: { name: string }) => {
    const token = tokensOf(core).find((each) => each.name === name);
    return {
      shown: token ? `The token ${name} has the scope ${token.scope}.` : `There is no token ${name}.`,
      bound: token?.created,
    };
  },
} satisfies Targets<Needs>;
