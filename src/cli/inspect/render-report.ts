import { formatCount, list, paragraphs, summarize, table } from '../layout.js';
import type {
  EntryReport,
  Report,
  RouteReport,
  ServerReport,
  ToolReport,
} from '../report.interface.js';

const renderGuards = ({ guards }: Pick<EntryReport, 'guards'>): string => guards.join(', ') || '-';
const renderMetadata = ({ metadata }: Pick<EntryReport, 'metadata'>): string => metadata.join(', ');
const renderRoute = ({ route, handler }: EntryReport): string => route ?? `(${handler})`;
const renderLabel = ({ name, handler }: EntryReport): string => `${name} (${handler})`;

const renderHints = (tool: ToolReport): string =>
  [
    tool.readOnlyHint ? 'read-only' : tool.destructiveHint ? 'destructive' : 'writes',
    tool.idempotentHint && !tool.readOnlyHint && 'idempotent',
    tool.openWorldHint && 'open-world',
    tool.confirm && 'confirm',
    ...tool.scopes.map((scope) => `scope:${scope}`),
  ]
    .filter(Boolean)
    .join(', ');

function renderHeading(server: ServerReport): string {
  const { id, path, authorizer, visibilityGuards } = server;
  const access =
    authorizer === null ? 'No authorizer: open to everyone' : `Authorizer: ${authorizer}`;
  const listing = visibilityGuards ? ` Visibility guards: ${visibilityGuards.join(', ')}.` : '';
  return `Server "${id}" at ${path ?? 'an unknown path'}: ${summarize([server])}. ${access}.${listing}`;
}

function renderServer(server: ServerReport): string[] {
  const { tools, resources, prompts } = server;
  return [
    renderHeading(server),
    table(
      ['TOOL', 'ROUTE', 'GUARDS', 'HINTS', 'SCHEMA', 'METADATA'],
      tools.map((tool) => [
        tool.name,
        renderRoute(tool),
        tool.unguarded ? 'NONE (!)' : renderGuards(tool),
        renderHints(tool),
        `${tool.schemaBytes} B`,
        renderMetadata(tool),
      ]),
    ),
    table(
      ['RESOURCE', 'URI', 'ROUTE', 'GUARDS', 'METADATA'],
      resources.map((one) => [
        one.name,
        (one.uri ?? one.uriTemplate)!,
        renderRoute(one),
        renderGuards(one),
        renderMetadata(one),
      ]),
    ),
    table(
      ['PROMPT', 'HANDLER', 'GUARDS', 'METADATA'],
      prompts.map((one) => [one.name, one.handler, renderGuards(one), renderMetadata(one)]),
    ),
    table(
      ['SKILL', 'FOLDER', 'FILES', 'SIZE'],
      server.skills.map((one) => [one.name, one.folder, `${one.files.length}`, `${one.bytes} B`]),
    ),
    list(
      '(!) Writing tools that no guard covers',
      tools.filter(({ unguarded }) => unguarded).map(renderLabel),
    ),
    list(
      'These pass app-wide middleware only, since no controller holds them',
      [...tools, ...resources, ...prompts]
        .filter(({ middleware }) => middleware === 'app-wide')
        .map(renderLabel),
    ),
    list('Warnings', [
      ...server.warnings,
      ...tools.flatMap(({ name, warnings }) => warnings.map((warning) => `${name}: ${warning}`)),
    ]),
    renderReview(server),
  ];
}

function renderVerdict({ obstacle, warnings }: RouteReport): string {
  if (obstacle !== null) return `no: ${obstacle}`;
  return warnings.length === 0 ? 'yes' : `yes, but: ${warnings.join(' ')}`;
}

function renderOtherRoutes(routes: readonly RouteReport[]): string[] {
  const possible = routes.filter(({ obstacle }) => obstacle === null).length;
  return [
    `Not exposed as tools: ${formatCount(routes.length, 'route')}, of which ${possible} could be.`,
    table(
      ['ROUTE', 'HANDLER', 'GUARDS', 'METADATA', 'COULD BE A TOOL'],
      routes.map((one) => [
        one.route,
        one.handler,
        renderGuards(one),
        renderMetadata(one),
        renderVerdict(one),
      ]),
    ),
  ];
}

export function renderReport({ servers, otherRoutes, notes }: Report): string {
  return paragraphs([
    ...servers.flatMap(renderServer),
    ...(otherRoutes ? renderOtherRoutes(otherRoutes) : []),
    list('Notes', notes),
  ]);
}

const amount = (count: number): string => count.toLocaleString('en');

export function renderReview({ tools, review }: ServerReport): string {
  if (tools.length === 0) return '';
  const { undescribed, readLikePosts, credentials, listCharacters, largest, isSearched } = review;
  const finding = (names: readonly string[], what: string, advice: string): string[] =>
    names.length === 0 ? [] : [`${what} (${names.length}). ${advice}: ${names.join(', ')}`];
  const sizes = largest.map(({ name, characters }) => `${name} (${amount(characters)})`);
  const cost = isSearched
    ? `Listing all tools would cost ${amount(listCharacters)} characters; \`search\` lists only the built-in and pinned ones.`
    : `The tool list costs ${amount(listCharacters)} characters, which some hosts send on every turn.`;
  return list('Review', [
    ...finding(
      credentials,
      'May log in or hand out credentials',
      'An agent that gets a token is bound by no tool list, so leave them out',
    ),
    ...finding(
      review.sensitive,
      'May be a backup, an export of settings or an invitation',
      'Secrets in a file or a link are not redacted, so check what they give',
    ),
    ...finding(
      review.actingGets,
      'A GET that may change data',
      'Set `readOnlyHint` to say whether it does',
    ),
    ...finding(
      readLikePosts,
      'A POST that looks like a read',
      'If it changes nothing, set `readOnlyHint: true`',
    ),
    ...finding(
      undescribed,
      'No description',
      'Agents choose by it, so add `description` or @ApiOperation()',
    ),
    `${cost} The largest: ${sizes.join(', ')}.`,
  ]);
}
