import { hash, randomBytes } from 'node:crypto';
import type { Core } from '../../actors/core.ts';
import type { Token, TOKEN_METHODS } from '../../protocol/catalog/tokens.ts';
import { NuncioError } from '../../protocol/errors.ts';
import type { Handlers } from '../call.ts';

export const tokensOf = ({ store }: Core): (Token & { hash: string })[] => store.facts.get('tokens') ?? [];

export function findToken(core: Core, token: string, scope: Token['scope']): Token | undefined {
  const wanted = hash('sha256', token);
  return tokensOf(core).find((each) => each.hash === wanted && each.scope === scope);
}

export const tokenHandlers: Handlers<typeof TOKEN_METHODS> = {
  'tokens.add'(core, { name, scope }) {
    if (tokensOf(core).some((each) => each.name === name))
      throw new NuncioError(
        'invalid-input',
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
    if (others.length === tokensOf(core).length)
      throw new NuncioError('not-found', `There is no token ${name}.`, '"nuncio tokens list" lists them.');
    core.store.facts.set('tokens', others);
    core.store.database.afterCommit(() => core.events.emit('token-revoked', name));
    return {};
  },
};
