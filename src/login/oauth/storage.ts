import type { Adapter, AdapterFactory, AdapterPayload } from 'oidc-provider';
import { LIMITS } from '../limits.js';
import type { LoginParts } from '../login-parts.interface.js';
import type { Oidc } from './load-oidc.js';
import { tidyTokenRequest } from './tidy-token-request.js';

/** The group with a record for each code and refresh token that has not been used yet. */
export const UNSPENT = 'unspent';
export const CLIENTS = 'Client';
/** oidc-provider refuses a grant with no scope, so each has this one. No token shows it. */
export const BASE_SCOPE = 'offline_access';

const SINGLE_USE = ['AuthorizationCode', 'RefreshToken'];

const nothing = async (): Promise<undefined> => undefined;

const KEEPS_NOTHING: Adapter = {
  upsert: nothing,
  find: nothing,
  findByUid: nothing,
  findByUserCode: nothing,
  destroy: nothing,
  // `finishTokenRequests` marks a code or refresh token as used instead, since it can do so atomically.
  consume: nothing,
  // A token is checked against its connection on every use, and expires by itself.
  revokeByGrantId: nothing,
};

/** Where oidc-provider keeps each of its models. */
export function createStorage(oidc: Oidc, parts: LoginParts): AdapterFactory {
  return (model) => {
    // With a stored session, oidc-provider would skip our pages and reuse whoever signed in last.
    if (model === 'Session') return KEEPS_NOTHING;
    return model === 'Grant' ? connectionsAsGrants(oidc, parts) : inRecords(model, parts);
  };
}

function inRecords(model: string, { records }: LoginParts): Adapter {
  return {
    ...KEEPS_NOTHING,
    async upsert(id, payload, seconds) {
      // Only a client comes with no lifetime.
      const ttlMs = seconds === undefined ? LIMITS.unusedClientMs : seconds * 1000;
      await records.set(model, id, payload, ttlMs);
      if (SINGLE_USE.includes(model)) await records.set(UNSPENT, id, true, ttlMs);
    },
    find: (id) => records.get<AdapterPayload>(model, id),
    destroy: (id) => records.take(model, id).then(nothing),
  };
}

/** What oidc-provider calls a grant is stored as our `Connection`. */
function connectionsAsGrants({ Provider }: Oidc, { connections, settings }: LoginParts): Adapter {
  return {
    ...KEEPS_NOTHING,
    async find(id) {
      const connection = await connections.find(id);
      if (!connection) return undefined;
      // oidc-provider has no hook between parsing a token request and checking its scope and
      // resource. It looks the grant up in between, so we tidy the request here.
      const request = Provider.ctx?.oidc;
      if (request?.route === 'token') tidyTokenRequest(request.params!, connection, settings);
      const { user, clientId, resources, scopes } = connection;
      return {
        jti: id,
        accountId: user.subject,
        clientId,
        openid: { scope: BASE_SCOPE },
        resources: Object.fromEntries(resources.map((resource) => [resource, scopes.join(' ')])),
      };
    },
    destroy: (id) => connections.end(id),
  };
}
