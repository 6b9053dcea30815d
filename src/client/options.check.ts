import { checkAsyncSource } from '../common/async-options.js';
import { ConfigurationError } from '../common/configuration.error.js';
import { omitUndefined, isRecord } from '../common/objects.js';
import {
  callback,
  checkOptions,
  count,
  either,
  flag,
  listOf,
  object,
  prose,
  rule,
  text,
  type Rules,
} from '../options/check-options.js';
import { headerProblems } from './transports/headers.js';

const isText = (value: unknown): boolean => typeof value === 'string';

const list = rule('a list', Array.isArray);
const endpoint = rule(
  'an http(s) URL with no user or password (put those in `headers`)',
  (value) => {
    if (!URL.canParse(String(value))) return false;
    const { protocol, username, password } = new URL(String(value));
    return /^https?:$/.test(protocol) && !username && !password;
  },
);

const COMMON: Rules = {
  timeoutMs: count,
  maxMessageBytes: count,
  clientInfo: rule(
    'an object with a name and a version',
    (value) => isRecord(value) && isText(value.name) && isText(value.version),
  ),
  sdkOptions: object,
  setup: callback,
};

const HTTP: Rules = {
  url: endpoint,
  headers: either(object, callback),
  authProvider: rule(
    "the SDK's OAuthClientProvider or AuthProvider",
    (value) => isRecord(value) && callback.accepts(value.tokens ?? value.token),
  ),
  fetch: callback,
};

const STDIO: Rules = {
  command: text,
  args: listOf(prose),
  cwd: text,
  env: rule(
    'an object of strings',
    (value) => isRecord(value) && Object.values(omitUndefined(value)).every(isText),
  ),
  inheritEnv: either(flag, listOf(text)),
};

const CALL: Rules = {
  timeoutMs: count,
  signal: rule(
    'an AbortSignal',
    (value) => isRecord(value) && callback.accepts(value.throwIfAborted),
  ),
  onProgress: callback,
};

// No message quotes a value: a URL, a header or an argument may hold a secret.
function serverProblems(server: unknown, more: Rules): string[] {
  if (!isRecord(server) || (server.url === undefined && server.command === undefined)) {
    return ['it has neither `url` nor `command`. Give one of them.'];
  }
  const [own, other, kind] =
    server.url === undefined ? [STDIO, HTTP, 'command'] : [HTTP, STDIO, 'url'];
  const given = Object.entries(omitUndefined(server));
  const isForeign = (key: string): boolean => Object.hasOwn(other, key);
  const headers = isRecord(server.headers) ? server.headers : {};
  const isAuthorizedTwice =
    server.authProvider && Object.keys(headers).some((name) => /^authorization$/i.test(name));

  return [
    ...given.flatMap(([key, value]) =>
      isForeign(key)
        ? `\`${key}\` cannot be used with \`${kind}\`. Remove one of them.`
        : checkOptions({ [key]: value }, { ...own, ...COMMON, ...more }),
    ),
    ...(isRecord(server.headers) ? headerProblems(server.headers) : []),
    ...(isAuthorizedTwice
      ? ['`authProvider` cannot be used with an Authorization header. Remove one of them.']
      : []),
  ];
}

const about = (subject: string, problems: string[]): string[] =>
  problems.map((problem) => `${subject}: ${problem}`);

function refuse(problems: string[]): void {
  if (problems.length > 0) throw new ConfigurationError(problems);
}

export function checkClientOptions(options: unknown): void {
  refuse(about('Cannot create an MCP client', serverProblems(options, { name: text })));
}

export function checkModuleOptions(options: unknown): void {
  const subject = 'Cannot configure McpClientModule';
  const { servers, ...rest } = isRecord(options) ? options : { servers: undefined };
  refuse([
    ...about(subject, checkOptions(rest, { servers: object })),
    ...(isRecord(servers)
      ? Object.entries(servers).flatMap(([name, server]) =>
          about(`${subject}'s server "${name}"`, serverProblems(server, { required: flag })),
        )
      : [`${subject}: \`servers\` must be an object that maps names to servers.`]),
  ]);
}

export function checkAsyncOptions(options: unknown): void {
  const given = isRecord(options) ? options : {};
  const problems = checkOptions(given, {
    names: listOf(text),
    imports: list,
    inject: list,
    useFactory: callback,
    useClass: callback,
    useExisting: callback,
  });
  const source = checkAsyncSource(given, 'createMcpClientOptions');
  refuse(
    about('Cannot use McpClientModule.forRootAsync()', source ? [source, ...problems] : problems),
  );
}

export function checkCallOptions(server: string, options: object): void {
  const problems = about(`Cannot call the MCP server "${server}"`, checkOptions(options, CALL));
  if (problems.length > 0) throw new TypeError(problems.join('\n'));
}
