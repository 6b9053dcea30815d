export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

/** What the library knows about a family of request headers. */
interface HeaderKind {
  /** Lower-case names, as patterns. */
  readonly names: readonly string[];
  /** Whether the caller's own value reaches a route. */
  readonly isForwarded: boolean;
  readonly role: HeaderRole;
}

/**
 * What a header is for. `provenance` says where a request comes from, and `representation`
 * describes the MCP request's own body or response, so it does not apply to a route's.
 */
type HeaderRole = 'credential' | 'provenance' | 'transport' | 'representation';

// The first matching entry gives the role.
const KINDS: readonly HeaderKind[] = [
  { role: 'credential', isForwarded: false, names: ['proxy-authorization'] },
  {
    role: 'credential',
    isForwarded: true,
    names: ['authorization', 'cookie', '(x-)?api-key', 'x-(auth|access)-token'],
  },
  {
    role: 'provenance',
    isForwarded: true,
    names: [
      'host|origin|referer|via',
      '(.*-)?forwarded(-.*)?',
      '.*-(real|client|connecting)-?ip(v6)?',
      'x-envoy-external-address|cloudfront-viewer-address|x-(ssl-)?client-cert',
    ],
  },
  {
    role: 'transport',
    isForwarded: false,
    names: [
      'connection|keep-alive|te|trailer|transfer-encoding|upgrade|http2-settings|expect',
      'proxy-(authenticate|connection)',
      'accept(-encoding)?|content-(type|length|encoding)',
      'mcp-.*|:.*',
    ],
  },
  {
    role: 'transport',
    isForwarded: true,
    names: ['x-(http-)?method(-override)?', 'x-(original|rewrite)-url'],
  },
  {
    role: 'representation',
    isForwarded: false,
    names: ['(content|if)-.*', '(repr-)?digest', 'range', 'last-event-id'],
  },
];

const compileNames = (kinds: readonly HeaderKind[]): RegExp =>
  new RegExp(`^(?:${kinds.flatMap(({ names }) => names).join('|')})$`);

const ROLES = KINDS.map((kind) => [compileNames([kind]), kind.role] as const);
const NOT_FORWARDED = compileNames(KINDS.filter(({ isForwarded }) => !isForwarded));

/**
 * Returns `undefined` for an ordinary header. `_` counts as `-`, as some proxies read it that way.
 */
export function getHeaderRole(name: string): HeaderRole | undefined {
  const spelled = name.toLowerCase().replaceAll('_', '-');
  return ROLES.find(([pattern]) => pattern.test(spelled))?.[1];
}

/** Returns why neither an argument nor an authorizer may set this header, or else `undefined`. */
export function explainReservedHeader(name: string): string | undefined {
  const role = getHeaderRole(name);
  if (role === 'provenance') return 'tells where a request comes from';
  return role === 'transport' ? 'belongs to the transport' : undefined;
}

/** Whether the caller's value of this lower-case header reaches a route. */
export const isForwarded = (name: string): boolean => !NOT_FORWARDED.test(name);

/**
 * Guesses whether a header holds a credential. It errs toward yes, as apps choose their own names.
 */
export const mayHoldCredential = (name: string): boolean =>
  /auth|api-?key|token|secret/.test(name) || getHeaderRole(name) === 'credential';
