import { jsonReply } from '../../common/reply.js';
import type { LoginSettings } from '../../options/login-options.js';
import type { Platform } from '../../platforms/platform.interface.js';
import type { RouteTable } from '../../routing/route-table.js';
import { DISCOVERY, ROUTES } from '../paths.js';

const OPENID_DISCOVERY = '/.well-known/openid-configuration';

export const CLIENT_AUTH_METHODS = [
  'none',
  'client_secret_basic',
  'client_secret_post',
  'private_key_jwt',
] as const;
export const CLIENT_KEY_ALGORITHMS = ['RS256', 'PS256', 'ES256', 'Ed25519', 'EdDSA'] as const;

/** The issuer's metadata, by RFC 8414. */
export function describeIssuer({ issuer, scopes, metadataDocuments }: LoginSettings): object {
  return {
    issuer,
    ...Object.fromEntries(
      Object.entries(ROUTES).map(([name, route]) => [`${name}_endpoint`, issuer + route]),
    ),
    scopes_supported: Object.keys(scopes),
    response_types_supported: ['code'],
    response_modes_supported: ['query'],
    grant_types_supported: ['authorization_code', 'refresh_token'],
    code_challenge_methods_supported: ['S256'],
    token_endpoint_auth_methods_supported: CLIENT_AUTH_METHODS,
    token_endpoint_auth_signing_alg_values_supported: CLIENT_KEY_ALGORITHMS,
    revocation_endpoint_auth_methods_supported: CLIENT_AUTH_METHODS,
    authorization_response_iss_parameter_supported: true,
    ...(metadataDocuments && { client_id_metadata_document_supported: true }),
  };
}

/** For each app, the paths that a route or a login has taken. An app may have several logins. */
const mounted = new WeakMap<Platform, Set<string>>();

/** Some hosts look for the metadata at the root, or under OpenID's name. The app's own routes win. */
export function mountOtherDiscoveryPaths(
  platform: Platform,
  { routes }: RouteTable,
  settings: LoginSettings,
): void {
  const base = new URL(settings.issuer).pathname;
  const taken = mounted.get(platform) ?? new Set(routes.map(({ path }) => path));
  mounted.set(platform, taken);
  const hasPattern = [...taken].some((path) => /^\/\.well-known\/.*[:*{]/.test(path));
  const reply = jsonReply(200, JSON.stringify(describeIssuer(settings)), {
    'access-control-allow-origin': '*',
  });
  for (const path of [
    DISCOVERY,
    OPENID_DISCOVERY,
    OPENID_DISCOVERY + base,
    base + OPENID_DISCOVERY,
  ]) {
    if (taken.has(path) || (hasPattern && !path.startsWith(base))) continue;
    taken.add(path);
    platform.mountPage(path, async () => reply);
  }
}
