import type { Configuration } from 'oidc-provider';
import { isLoopback } from '../../common/is-loopback.js';
import { LIMITS } from '../limits.js';
import { CLIENT_AUTH_METHODS, CLIENT_KEY_ALGORITHMS } from './discovery.js';

const GRANT_TYPES = ['authorization_code', 'refresh_token'];

// Every other key of a client's metadata is dropped. A `scope` would keep the client from asking for
// more later, and a `sector_identifier_uri` would be fetched.
const KEPT =
  /^(?:client_(?:id|id_issued_at|secret|secret_expires_at|name)|redirect_uris|grant_types|token_endpoint_auth_.*|jwks(?:_uri)?)$/;

/** What a client may say of itself, in a registration or in its metadata document. */
export function clientMetadataRules(
  { errors }: typeof import('oidc-provider'),
  redirectSchemes: readonly string[],
): Configuration {
  function isAllowed(uri: unknown): boolean {
    const url = URL.parse(String(uri));
    if (url?.protocol === 'http:') return isLoopback(url.hostname);
    return !!url && ['https', ...redirectSchemes].includes(url.protocol.slice(0, -1));
  }

  function tidy(metadata: Record<string, unknown>): void {
    for (const [key, value] of Object.entries(metadata)) {
      if (!KEPT.test(key) || value === null || value === '') delete metadata[key];
    }
    if (JSON.stringify(metadata).length > LIMITS.clientBytes) {
      throw new errors.InvalidClientMetadata(`it is longer than ${LIMITS.clientBytes} characters`);
    }
    if (URL.canParse(String(metadata.client_id)) && !metadata.client_name) {
      throw new errors.InvalidClientMetadata('client_name is mandatory in a metadata document');
    }
    // A host such as Cursor lists its own scheme beside addresses that it can use as well.
    const uris = [metadata.redirect_uris].flat().filter(isAllowed);
    if (uris.length === 0) {
      throw new errors.InvalidClientMetadata(
        'redirect_uris must be https, on localhost, or of a scheme in `login.redirectSchemes`',
      );
    }
    metadata.redirect_uris = uris;
    // Only a native client may vary its localhost port, and few clients declare their type.
    const isWeb = uris.every((uri) => new URL(String(uri)).protocol === 'https:');
    metadata.application_type = isWeb ? 'web' : 'native';
    metadata.response_modes = ['query'];
    // A client may list flows that it uses with other servers.
    metadata.response_types = ['code'];
    if (Array.isArray(metadata.grant_types)) {
      metadata.grant_types = metadata.grant_types.filter((type) => GRANT_TYPES.includes(type));
    }
  }

  return {
    clientAuthMethods: [...CLIENT_AUTH_METHODS],
    enabledJWA: { clientAuthSigningAlgValues: ['HS256', ...CLIENT_KEY_ALGORITHMS] },
    clientDefaults: { grant_types: GRANT_TYPES, id_token_signed_response_alg: 'EdDSA' },
    // This is oidc-provider's only hook that sees a client's whole metadata before it is validated.
    extraClientMetadata: {
      properties: ['application_type'],
      validator: (_context, _key, _value, metadata) => tidy(metadata),
    },
  };
}
