import { randomBytes } from 'node:crypto';
import { ConfigurationError, type BootProblem } from '../common/configuration.error.js';
import { omitUndefined, isRecord } from '../common/objects.js';
import {
  budget,
  callback,
  checkOptions,
  count,
  either,
  flag,
  httpUrl,
  listOf,
  object,
  objectWith,
  oneOf,
  paging,
  prose,
  RESULT_RULES,
  rule,
  scope,
  secret,
  text,
  type Rule,
} from './check-options.js';
import { loginProblems, loginRule, resolveLogin, type LoginSettings } from './login-options.js';
import type { McpLimits, McpServerOptions } from './server-options.interface.js';

export const DEFAULT_SERVER = 'default';
export const DEFAULT_NAME = 'nest-api';
/** What `resultBudget: true` stands for. */
export const DEFAULT_BUDGET = 10_000;

/** The `resultBudget` of a module or a tool, in characters. */
export const resolveBudget = (
  option: McpServerOptions['resultBudget'],
): Settings['resultBudget'] => (option === true ? DEFAULT_BUDGET : option);

const DEFAULTS = {
  name: DEFAULT_NAME,
  version: '1.0.0',
  path: '/mcp',
  enabled: true,
  discover: true,
  readOnly: false,
  allowUnauthenticated: false,
  appMiddleware: true,
};
const DEFAULT_LIMITS: Required<McpLimits> = {
  maxBodyBytes: 4 * 2 ** 20,
  maxDepth: 64,
  maxBatch: 20,
  maxResultBytes: 2 ** 20,
  maxBinaryBytes: 10 * 2 ** 20,
  timeoutMs: 60_000,
  shutdownMs: 10_000,
  maxStreams: 1024,
  maxStreamsPerSubject: 256,
  maxTasks: 200,
  maxTasksPerSubject: 10,
  maxTaskBytes: 512 * 2 ** 20,
  taskTtlMs: 24 * 60 * 60_000,
};

/** A server's options, checked and with every default filled in. */
export type Settings = Omit<
  McpServerOptions,
  'limits' | 'sessions' | 'confirmation' | 'login' | 'resultBudget'
> &
  typeof DEFAULTS & {
    readonly id: string;
    readonly limits: Required<McpLimits>;
    readonly sessions: { ttlMs: number; maxSessions: number; maxPerSubject: number } | undefined;
    /** In characters. `false` keeps results whole, and `undefined` also warns of a long one. */
    readonly resultBudget: number | false | undefined;
    readonly login?: LoginSettings;
    readonly confirmation: { secret: string | Uint8Array; ttlMs: number };
    /** Whether `confirmation.secret` was generated here, so that no other process shares it. */
    readonly isSecretRandom: boolean;
  };

const matching = (expected: string, pattern: RegExp): Rule =>
  rule(expected, (value) => typeof value === 'string' && pattern.test(value));
const definitions = (kind: string, makers: string): Rule =>
  listOf(
    rule(
      `a class or the result of ${makers}`,
      (value) => typeof value === 'function' || (isRecord(value) && value.kind === kind),
    ),
  );
const words = matching('a word or a phrase', /[\p{L}\p{N}]/u);
const synonymGroup = rule(
  "a list of two or more words or phrases, such as ['trade', 'activity']",
  (value) => listOf(words).accepts(value) && (value as unknown[]).length >= 2,
);
const RECORD_METHODS = ['get', 'set', 'list', 'take', 'add'];

const hasMethods = (value: unknown, names: string[]): value is Record<string, unknown> =>
  isRecord(value) && names.every((name) => callback.accepts(value[name]));

const RULES: Record<keyof McpServerOptions, Rule> = {
  name: text,
  version: text,
  title: prose,
  instructions: prose,
  icons: listOf(rule('an object with `src`', (icon) => isRecord(icon) && text.accepts(icon.src))),
  allowUnauthenticated: flag,
  appMiddleware: flag,
  path: matching('a plain path such as "/mcp"', /^(\/|\/?(?:(?!\.\.?(?:\/|$))[\w.~-]+(?:\/|$))+)$/),
  enabled: flag,
  tools: definitions('tool', 'routeTool() or defineTool()'),
  resources: definitions('resource', 'defineResource()'),
  prompts: definitions('prompt', 'definePrompt()'),
  skills: listOf(rule('the path of a folder', (value) => text.accepts(value))),
  discover: flag,
  types: rule(
    'the `mcpTypes` that `nestjs-mcp types` writes',
    (value) => isRecord(value) && typeof value.formatVersion === 'number',
  ),
  readOnly: flag,
  resultBudget: budget,
  paging,
  scripts: either(
    flag,
    objectWith({
      timeoutMs: count,
      maxComputeMs: count,
      maxMemoryBytes: count,
      maxCalls: count,
      maxRunning: count,
    }),
  ),
  search: either(flag, objectWith({ pinned: listOf(text), synonyms: listOf(synonymGroup) })),
  publicUrl: httpUrl,
  allowedOrigins: either(
    listOf(matching('an origin such as "https://app.example.com"', /^[\w+.-]+:\/\/[^/*\s]+\/?$/)),
    callback,
    oneOf('*'),
  ),
  allowedHosts: listOf(matching('a host such as "api.example.com"', /^[\w.:[\]-]+$/)),
  oauth: {
    ...rule(
      'either { authorizationServers } with at least one URL, or { resourceMetadata }',
      (value) =>
        isRecord(value) &&
        (value.resourceMetadata === undefined
          ? Array.isArray(value.authorizationServers) && value.authorizationServers.length > 0
          : value.authorizationServers === undefined),
    ),
    keys: {
      authorizationServers: listOf(httpUrl),
      resourceMetadata: httpUrl,
      scopes: listOf(scope),
    },
  },
  login: loginRule,
  dropHeaders: listOf(text),
  sessions: either(flag, objectWith({ ttlMs: count, maxSessions: count, maxPerSubject: count })),
  rateLimit: {
    ...rule(
      '{ limit, windowMs }',
      (value) => isRecord(value) && value.limit !== undefined && value.windowMs !== undefined,
    ),
    keys: { limit: count, windowMs: count },
  },
  limits: objectWith({
    ...Object.fromEntries(Object.keys(DEFAULT_LIMITS).map((name) => [name, count])),
    // The SDK's own cap.
    maxBatch: rule(
      'a whole number from 1 to 100',
      (value) => count.accepts(value) && (value as number) <= 100,
    ),
  }),
  ...RESULT_RULES,
  failedIf: callback,
  responseHeaders: listOf(text),
  redactErrors: either(callback, oneOf(false)),
  reportError: either(callback, oneOf(false)),
  confirmation: objectWith({
    secret,
    ttlMs: count,
  }),
  store: rule(
    `an McpStore, with \`publish\`, \`subscribe\`, and \`records\` that has ${RECORD_METHODS.join(', ')}`,
    (value) =>
      hasMethods(value, ['publish', 'subscribe']) && hasMethods(value.records, RECORD_METHODS),
  ),
};

export function resolveSettings(id: string, options: McpServerOptions): Settings {
  const problems = object.accepts(options)
    ? checkOptions(options, RULES)
    : ['its factory gave no options. Return an object.'];
  if (problems.length === 0) problems.push(...loginProblems(options));
  if (problems.length > 0) throw serverError(id, problems);

  const { limits, sessions, confirmation, login, ...rest } = omitUndefined(options);
  return {
    ...DEFAULTS,
    ...rest,
    ...(login && resolveLogin(login, rest.publicUrl!)),
    id,
    path: `/${(rest.path ?? DEFAULTS.path).replace(/^\/|\/$/g, '')}`,
    dropHeaders: rest.dropHeaders?.map((name) => name.toLowerCase()),
    resultBudget: resolveBudget(rest.resultBudget),
    limits: { ...DEFAULT_LIMITS, ...omitUndefined(limits) },
    sessions: sessions ? resolveSessions(sessions === true ? {} : sessions) : undefined,
    confirmation: { secret: randomBytes(32), ttlMs: 10 * 60_000, ...omitUndefined(confirmation) },
    isSecretRandom: confirmation?.secret === undefined,
  };
}

function resolveSessions(given: Partial<NonNullable<Settings['sessions']>>): Settings['sessions'] {
  const { ttlMs = 30 * 60_000, maxSessions = 1000 } = given;
  const { maxPerSubject = Math.max(250, Math.ceil(maxSessions / 4)) } = given;
  return { ttlMs, maxSessions, maxPerSubject };
}

export const serverProblem = (
  id: string,
  code: BootProblem['code'],
  text: string,
): BootProblem => ({ code, server: id, message: cannotStart(id, text) });

export const serverError = (id: string, problems: readonly string[]): ConfigurationError =>
  new ConfigurationError(problems.map((text) => cannotStart(id, text)));

const cannotStart = (id: string, text: string): string =>
  `Cannot start the MCP server "${id}": ${text}`;
