export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

/** What the library knows about a family of request headers. */
interface HeaderKind {
  /** Lower-case names, as patterns. */
  readonly names: readonly string[];
  /** Whether the caller's own value reaches a route. */
  readonly isForwarded: boolean;
  readonly role: HeaderRole;
}

/** `representation` is about the MCP request's own body or answer. A route may have its own. */
type HeaderRole = 'credential' | 'provenance' | 'transport' | 'representation';

// The first match counts.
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

const patternOf = (kinds: readonly HeaderKind[]): RegExp =>
  new RegExp(`^(?:${kinds.flatMap(({ names }) => names).join('|')})$`);

const ROLES = KINDS.map((kind) => [patternOf([kind]), kind.role] as const);
const NOT_FORWARDED = patternOf(KINDS.filter(({ isForwarded }) => !isForwarded));

/** `undefined` for an ordinary header. Some servers and proxies read an underscore as a dash. */
export function roleOfHeader(name: string): HeaderRole | undefined {
  const spelled = name.toLowerCase().replaceAll('_', '-');
  return ROLES.find(([pattern]) => pattern.test(spelled))?.[1];
}

/** Why neither an argument nor an authorizer may set this header, if that is so. */
export function whyReserved(name: string): string | undefined {
  const role = roleOfHeader(name);
  if (role === 'provenance') return 'tells where a request comes from';
  return role === 'transport' ? 'belongs to the transport' : undefined;
}

/** Whether the caller's value of this lower-case header reaches a route. */
export const isForwarded = (name: string): boolean => !NOT_FORWARDED.test(name);

/** A guess that errs on the wide side, since an app's own credential may have any name. */
export const mayHoldCredential = (name: string): boolean =>
  /auth|api-?key|token|secret/.test(name) || roleOfHeader(name) === 'credential';
