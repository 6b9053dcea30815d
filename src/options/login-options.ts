import { isLoopback } from '../common/is-loopback.js';
import { omitUndefined, isRecord } from '../common/objects.js';
import type { McpLoginField, McpLoginOptions } from '../interfaces/login.interface.js';
import {
  callback,
  checkOptions,
  either,
  flag,
  listOf,
  objectWith,
  oneOf,
  rule,
  scope,
  secret,
  text,
  type Rule,
} from './check-options.js';
import type { McpOAuthOptions, McpServerOptions } from './server-options.interface.js';

const HOUR_MS = 3_600_000;
const YEAR_MS = 365 * 24 * HOUR_MS;

/** The `login` option, checked and with every default filled in. */
export interface LoginSettings
  extends
    Pick<McpLoginOptions, 'signInUrl' | 'render'>,
    Required<Omit<McpLoginOptions, 'signInUrl' | 'render'>> {
  /** The endpoint's URL, to which tokens are bound. */
  readonly resource: string;
  readonly issuer: string;
}

const lifetime = rule(
  'a whole number of milliseconds, from a second to a year',
  (value) => Number.isInteger(value) && (value as number) >= 1000 && (value as number) <= YEAR_MS,
);

const DEFAULT_FIELDS: readonly McpLoginField[] = [
  { name: 'username', label: 'Username or email' },
  { name: 'password', label: 'Password', type: 'password' },
];
const FIELD_RULES = {
  // Our own forms use the three excluded names.
  name: rule(
    'a name',
    (value) =>
      typeof value === 'string' && /^(?!(?:formToken|ticket|decision)$)[A-Za-z][\w-]*$/.test(value),
  ),
  label: text,
  type: oneOf('text', 'email', 'password', 'tel', 'number'),
  optional: flag,
};
const isField = (value: unknown): value is McpLoginField =>
  isRecord(value) &&
  Boolean(value.name && value.label) &&
  checkOptions(value, FIELD_RULES).length === 0;

const KEYS: Record<keyof McpLoginOptions, Rule> = {
  secret: either(
    secret,
    rule(
      'a list of one or more of those',
      (value) => listOf(secret).accepts(value) && (value as unknown[]).length > 0,
    ),
  ),
  scopes: rule(
    'an object that maps each OAuth scope to its words on the consent page',
    (value) =>
      isRecord(value) &&
      Object.entries(value).every(([name, words]) => scope.accepts(name) && text.accepts(words)),
  ),
  defaultScopes: listOf(scope),
  fields: rule(
    `a list of { name, label, type?, optional? } with at least one that is not optional. Each needs a plain name of its own, other than "formToken", "ticket" and "decision", and a type is ${FIELD_RULES.type.expected}`,
    (value) =>
      Array.isArray(value) &&
      value.every(isField) &&
      value.some(({ optional }) => !optional) &&
      new Set(value.map(({ name }) => name)).size === value.length,
  ),
  metadataDocuments: flag,
  signInUrl: callback,
  render: callback,
  redirectSchemes: listOf(
    rule(
      'a scheme such as "cursor", in lower case',
      (value) => typeof value === 'string' && /^(?!https?$)[a-z][a-z\d+.-]*$/.test(value),
    ),
  ),
  accessTokenTtlMs: lifetime,
  refreshTokenTtlMs: lifetime,
};

export const loginRule: Rule = objectWith(KEYS);

/** Finds conflicts between a well-formed `login` and the server's other options. */
export function loginProblems({ login, publicUrl, oauth }: McpServerOptions): string[] {
  if (!login) return [];
  const { scopes = {}, defaultScopes = [] } = login;
  const url = publicUrl === undefined ? undefined : new URL(publicUrl);
  return [
    login.secret === undefined &&
      '`login.secret` is not set. Make one with `openssl rand -hex 32`. If it comes from the environment, set that variable.',
    !url && "`login` needs `publicUrl`, to which its tokens are bound. Set the endpoint's URL.",
    url?.protocol === 'http:' &&
      !isLoopback(url.hostname) &&
      '`login` sends passwords and tokens, so `publicUrl` must be https, or on localhost.',
    url?.search && 'with `login`, `publicUrl` cannot have a query. Remove it.',
    oauth !== undefined && '`login` implies `oauth`. Remove `oauth`.',
    ...['openid', 'offline_access']
      .filter((name) => Object.hasOwn(scopes, name))
      .map((name) => `\`login.scopes\` has "${name}", which OAuth reserves. Remove it.`),
    ...defaultScopes
      .filter((name) => !Object.hasOwn(scopes, name))
      .map((name) => `\`login.defaultScopes\` has "${name}". Add it to \`login.scopes\`.`),
  ].filter((problem): problem is string => Boolean(problem));
}

export function resolveLogin(
  options: McpLoginOptions,
  publicUrl: string,
): { login: LoginSettings; oauth: McpOAuthOptions } {
  const { origin, pathname } = new URL(publicUrl);
  const login = {
    secret: options.secret,
    scopes: {},
    defaultScopes: Object.keys(options.scopes ?? {}),
    fields: DEFAULT_FIELDS,
    metadataDocuments: true,
    redirectSchemes: [],
    accessTokenTtlMs: HOUR_MS,
    refreshTokenTtlMs: 30 * 24 * HOUR_MS,
    ...omitUndefined(options),
    resource: publicUrl,
    issuer: origin + toLoginPath(pathname),
  };
  return { login, oauth: { authorizationServers: [login.issuer], scopes: login.defaultScopes } };
}

/** The login is served below its endpoint, where the app has no routes. */
export const toLoginPath = (endpointPath: string): string =>
  `${endpointPath.replace(/\/$/, '')}/oauth`;
