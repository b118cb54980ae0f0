import { type Principal, AGENT } from '../../../gate/principal.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { MINUTE } from '../../../protocol/time.ts';
import { CONTROL_PROTOCOL } from '../../../system/remote-control.ts';
import { serveConnection } from '../control-socket.ts';
import type { Dispatch } from '../dispatch.ts';
import { requireWorksRemotely } from '../remote-methods.ts';
import { Session } from '../session.ts';
import { findToken } from '../tokens.ts';
import { credentialOf, type Exchange, type Route } from './exchange.ts';
import type { Guesses } from './sign-in.ts';

function remoteSession({ core }: Exchange, role?: Principal): Session {
  const dispatch: Dispatch = async (caller, name, params) => {
    requireWorksRemotely(name);
    return core.dispatch({ ...caller, isRemote: true, dispatch: core.dispatch }, name, params);
  };
  return new Session(core, dispatch, role);
}

function agentSession(exchange: Exchange): Session {
  const { core, request } = exchange;
  const token = findToken(core, credentialOf(request, 'Bearer'), 'agent');
  if (!token)
    throw new NuncioError('unknown-token', undefined, 'The owner makes one with "nuncio tokens add NAME".');
  const onRevoked = (name: string): void => {
    if (name === token.name) request.socket.destroy();
  };
  core.events.on('token-revoked', onRevoked);
  request.socket.on('close', () => core.events.off('token-revoked', onRevoked));
  return remoteSession(exchange, AGENT);
}

/**
 * Turns the connection into one like the control socket's, which leaves nothing behind when it closes.
 * No page can ask for this upgrade, and a browser's token does not count here, so its passkey still binds it.
 */
export function controlRoute(guesses: Guesses): Route {
  return async (exchange) => {
    const { request, response } = exchange;
    const { socket, headers } = request;
    if (headers.upgrade !== CONTROL_PROTOCOL || headers.origin !== undefined)
      throw new NuncioError(
        'denied',
        'This is for the command line.',
        'A proxy in front of the console must pass the Upgrade and Connection headers on.',
      );
    const ownerKey = credentialOf(request, 'Owner');
    const session = ownerKey ? remoteSession(exchange) : agentSession(exchange);
    if (ownerKey) await guesses.make(() => session.call('session.open', { ownerKey }));
    response.writeHead(101, { connection: 'upgrade', upgrade: CONTROL_PROTOCOL }).flushHeaders();
    serveConnection(socket.setKeepAlive(true, MINUTE), session);
  };
}
