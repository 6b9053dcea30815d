import type { Configuration } from 'oidc-provider';
import { isLoopback } from '../../common/is-loopback.js';
import { LIMITS } from '../limits.js';

const GRANT_TYPES = ['authorization_code', 'refresh_token'];

// The rest is dropped. A `scope` would keep the client from asking for more later, and a
// `sector_identifier_uri` would be fetched.
const KEPT =
  /^(?:client_(?:id|id_issued_at|secret|secret_expires_at|name)|redirect_uris|(?:grant|response)_types|token_endpoint_auth_.*|jwks(?:_uri)?)$/;

/** What a client may say of itself, in a registration or in its metadata document. */
export function clientMetadataRules(
  { errors }: typeof import('oidc-provider'),
  redirectSchemes: readonly string[],
): Configuration {
  const isAllowed = ({ protocol, hostname }: URL): boolean =>
    protocol === 'https:' ||
    (protocol === 'http:' ? isLoopback(hostname) : redirectSchemes.includes(protocol.slice(0, -1)));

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
    // oidc-provider refuses whatever is no URL.
    const uris = [metadata.redirect_uris]
      .flat()
      .flatMap((uri) => (typeof uri === 'string' && URL.canParse(uri) ? new URL(uri) : []));
    if (!uris.every(isAllowed)) {
      throw new errors.InvalidClientMetadata(
        'redirect_uris must be https, on localhost, or of a scheme in `login.redirectSchemes`',
      );
    }
    // Only a native client may come back on another port of localhost, and few say what they are.
    const isWeb = uris.every(({ protocol }) => protocol === 'https:');
    metadata.application_type = isWeb ? 'web' : 'native';
    metadata.response_modes = ['query'];
    if (Array.isArray(metadata.grant_types)) {
      metadata.grant_types = metadata.grant_types.filter((type) => GRANT_TYPES.includes(type));
    }
  }

  return {
    clientAuthMethods: ['none', 'client_secret_basic', 'client_secret_post', 'private_key_jwt'],
    clientDefaults: { grant_types: GRANT_TYPES, id_token_signed_response_alg: 'EdDSA' },
    // Its one hook that sees a client's whole metadata ahead of its own checks.
    extraClientMetadata: {
      properties: ['application_type'],
      validator: (_context, _key, _value, metadata) => tidy(metadata),
    },
  };
}
