import type { JWTPayload, JWTVerifyGetKey, JWTVerifyOptions } from 'jose';
import { ConfigurationError } from '../common/configuration.error.js';
import { loadPeer } from '../common/load-peer.js';
import { stripMediaParameters } from '../common/media-type.js';
import type { Authorizer, McpRefine } from '../interfaces/authorization.interface.js';
import {
  checkOptions,
  count,
  either,
  httpUrl,
  listOf,
  oneOf,
  text,
} from '../options/check-options.js';
import {
  AuthorizationUnavailableError,
  readBearerToken,
  PREPARE,
  readScopes,
  type Prepared,
} from './ready-made.js';

export interface McpJwtOptions {
  issuer: string;
  /** Usually the endpoint's URL. A token must name one of these. */
  audience: string | readonly string[];
  /** The default is the one in the issuer's OAuth or OpenID metadata. */
  jwksUri?: string;
  /** How far the issuer's clock may be off. */
  clockToleranceMs?: number;
}

type Jose = typeof import('jose');
type Verifier = (token: string) => Promise<JWTPayload | undefined>;

const DISCOVERY_TIMEOUT_MS = 5000;
// Errors which mean that the token is bad, as opposed to the key set being unreachable.
const TOKEN_FAULTS = [
  'ERR_JWKS_NO_MATCHING_KEY',
  'ERR_JWKS_MULTIPLE_MATCHING_KEYS',
  'ERR_JOSE_NOT_SUPPORTED',
];

function check({ issuer = '', audience = '', ...rest }: Partial<McpJwtOptions> = {}): void {
  const problems = checkOptions(
    { ...rest, issuer, audience: audience?.length ? audience : '' },
    {
      issuer: rest.jwksUri ? text : httpUrl,
      audience: either(text, listOf(text)),
      jwksUri: httpUrl,
      clockToleranceMs: either(count, oneOf(0)),
    },
  );
  if (problems.length > 0) {
    throw new ConfigurationError(
      problems.map((problem) => `Cannot use McpAuthorizer.fromJwt(): ${problem}`),
    );
  }
}

/**
 * Finds the issuer's `jwks_uri` in its OAuth or OpenID metadata, in the order that MCP prescribes.
 */
async function discoverKeys(issuer: string): Promise<string> {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, '');
  for (const url of new Set([
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ])) {
    const response = await fetch(url, {
      redirect: 'manual',
      signal: AbortSignal.timeout(DISCOVERY_TIMEOUT_MS),
    });
    const metadata = (await response.json().catch(() => null)) as {
      issuer?: unknown;
      jwks_uri?: unknown;
    } | null;
    if (response.ok && metadata?.issuer === issuer && typeof metadata.jwks_uri === 'string')
      return metadata.jwks_uri;
  }
  throw new Error(
    `${issuer} has no metadata with that issuer and a jwks_uri. Check \`issuer\`, or set \`jwksUri\`.`,
  );
}

function createKeyResolver(jose: Jose, { issuer, jwksUri }: McpJwtOptions): JWTVerifyGetKey {
  let keySet: Promise<JWTVerifyGetKey> | undefined;
  const open = (): Promise<JWTVerifyGetKey> =>
    Promise.resolve(jwksUri ?? discoverKeys(issuer))
      .then((url) => jose.createRemoteJWKSet(new URL(url)))
      .catch((error: unknown) => {
        // The next request tries again.
        keySet = undefined;
        throw error;
      });
  return async (header, token) => {
    try {
      const keyFor = await (keySet ??= open());
      return await keyFor(header, token);
    } catch (cause) {
      if (TOKEN_FAULTS.includes((cause as { code?: string }).code ?? '')) throw cause;
      throw new AuthorizationUnavailableError(`The keys of ${issuer} could not be read.`, {
        cause,
      });
    }
  };
}

/**
 * Whether `typ` marks a token that is not for access, such as a logout token signed by the same
 * keys.
 */
function isOtherKind(typ: unknown): boolean {
  const type = stripMediaParameters(String(typ)).replace(/^application\//, '');
  return type.endsWith('+jwt') && type !== 'at+jwt';
}

/** Returns the claims of a valid token, or `undefined` for an invalid one. */
async function verify(
  jose: Jose,
  token: string,
  keys: JWTVerifyGetKey,
  rules: JWTVerifyOptions,
): Promise<JWTPayload | undefined> {
  try {
    const { payload, protectedHeader } = await jose.jwtVerify(token, keys, rules);
    return isOtherKind(protectedHeader.typ) ? undefined : payload;
  } catch (error) {
    if (!(error instanceof jose.errors.JOSEError)) throw error;
    if (!(error instanceof jose.errors.JWKSMultipleMatchingKeys)) return undefined;
    // A token with no key id, while the issuer is rotating its keys.
    for await (const key of error) {
      const claims = await verify(jose, token, () => key, rules);
      if (claims) return claims;
    }
    return undefined;
  }
}

async function createVerifier(options: McpJwtOptions): Promise<Verifier> {
  const jose = await loadPeer('jose', 'McpAuthorizer.fromJwt()', () => import('jose'));
  const keys = createKeyResolver(jose, options);
  const rules = {
    issuer: options.issuer,
    audience: [options.audience].flat(),
    requiredClaims: ['exp'],
    clockTolerance: (options.clockToleranceMs ?? 0) / 1000,
  };
  return (token) => verify(jose, token, keys, rules);
}

export function createJwtAuthorizer(
  options: McpJwtOptions,
  refine: McpRefine | undefined,
): Authorizer & Prepared {
  check(options);
  let verifier: Promise<Verifier> | undefined;
  const prepare = (): Promise<Verifier> => (verifier ??= createVerifier(options));

  return {
    [PREPARE]: prepare,
    async authorize(context) {
      const token = readBearerToken(context.request);
      if (!token) return false;
      const verifyToken = await prepare();
      const claims = await verifyToken(token);
      if (!claims) return false;
      // A client-credentials token may have no `sub`.
      const subject = claims.sub ?? claims.client_id;
      if (typeof subject !== 'string' || subject.trim() === '') return false;
      const decision = { subject, scopes: readScopes(claims), claims };
      return refine ? refine(decision, context) : decision;
    },
  };
}
