import { relative } from 'node:path';
import type {
  Catalog,
  Entry,
  Prompt,
  Resource,
  Skill,
  Tool,
} from '../../catalog/catalog.interface.js';
import { CommandError, type Command } from '../command.js';
import {
  FORMAT_VERSION,
  type EntryReport,
  type Report,
  type ServerReport,
  type SkillReport,
  type ToolReport,
} from '../report.interface.js';
import { describeEntryOptions, describeServerOptions } from './exposure-options.js';
import type { LoadedApp } from './load-app.js';
import { describeOtherRoutes } from './other-routes.js';
import { createGuardLookup, describeAppMetadata, type GuardLookup } from './protection.js';
import { readServers, type ServerView } from './read-servers.js';
import { reviewTools } from './review.js';

const NO_MAIN =
  'main.ts did not run: the global prefix, versioning, the HTTP adapter, app.useGlobalGuards() and app.useGlobalPipes() are unknown, and so is whether one route hides another. APP_GUARD is counted. To see them, pass a file that exports an app factory.';
const NO_PROVIDERS =
  'Preview mode builds no provider, so the guards, pipes and tools that a useFactory gives are unknown. To see them, pass a factory of an app that is not in preview mode.';
const SOURCE_NOTES = { module: [NO_MAIN, NO_PROVIDERS], preview: [NO_PROVIDERS], app: [] };

function writeNotes({ settings: { id }, isKnown, catalog }: ServerView): string[] {
  if (!catalog) return [`The server "${id}" is not enabled, and exposes nothing.`];
  if (isKnown) return [];
  return [
    `The options of the server "${id}" come from forRootAsync(), whose factory did not run. Only decorated methods are shown: \`tools\`, \`skills\`, \`discover\`, \`readOnly\`, \`enabled\` and \`path\` are unknown.`,
  ];
}

function describeEntry(entry: Entry, findGuards: GuardLookup): EntryReport {
  const { info, label, owner, target, options } = entry;
  return {
    name: info.name,
    handler: label,
    middleware: owner.kind === 'controller' ? 'controller' : 'app-wide',
    title: info.title,
    description: info.description,
    route: info.method && `${info.method} ${info.path}`,
    guards: findGuards(target.route),
    metadata: describeAppMetadata(target.route),
    scopes: info.scopes.toSorted(),
    tags: info.tags.toSorted(),
    meta: options.meta,
    options: describeEntryOptions(entry),
  };
}

function describeTool(tool: Tool, catalog: Catalog, findGuards: GuardLookup): ToolReport {
  const { readOnlyHint, destructiveHint, idempotentHint, openWorldHint } = tool.info;
  const { inputSchema, outputSchema } = tool.info;
  const { confirm, omit = [], fixed = {} } = tool.options;
  const common = describeEntry(tool, findGuards);
  return {
    ...common,
    readOnlyHint,
    destructiveHint,
    idempotentHint,
    openWorldHint,
    confirm: Boolean(confirm),
    omit: omit.toSorted(),
    fixed: Object.keys(fixed).sort(),
    inputSchema,
    outputSchema,
    schemaBytes: Buffer.byteLength(JSON.stringify(inputSchema)),
    unguarded: !readOnlyHint && !findGuards.covers(tool.target.route),
    warnings: catalog.warnings.filter(({ entry }) => entry === tool).map(({ text }) => text),
  };
}

function describeSkill({ info, folder, listing, files }: Skill): SkillReport {
  return {
    name: info.name,
    folder: relative('', folder) || '.',
    frontMatter: listing.frontmatter,
    files: [...files.keys()].sort(),
    bytes: listing.resources.reduce((sum, { size }) => sum + size, 0),
  };
}

function describeServer(
  { settings, authorizer, visibilityGuards, isKnown }: ServerView,
  catalog: Catalog,
  findGuards: GuardLookup,
): ServerReport {
  const { tools, resources, prompts, skipped, warnings } = catalog;
  const describeResource = (one: Resource): EntryReport => {
    const { uri, uriTemplate, mimeType } = one.info;
    return { ...describeEntry(one, findGuards), uri, uriTemplate, mimeType };
  };
  const describePrompt = (one: Prompt): EntryReport => ({
    ...describeEntry(one, findGuards),
    inputSchema: one.signature.inputSchema,
  });
  return {
    id: settings.id,
    path: isKnown ? settings.path : null,
    authorizer,
    ...(visibilityGuards.length > 0 && { visibilityGuards }),
    options: isKnown ? describeServerOptions(settings) : null,
    tools: [...tools.values()].map((tool) => describeTool(tool, catalog, findGuards)),
    resources: [...resources.values()].map(describeResource),
    prompts: [...prompts.values()].map(describePrompt),
    skills: [...catalog.skills.values()].map(describeSkill),
    review: reviewTools([...tools.values()], settings),
    warnings: [
      ...skipped.map(
        ({ route, reason }) => `routeTools() skipped ${route.method} ${route.path}: ${reason}`,
      ),
      ...warnings
        .filter(({ entry }) => entry?.kind !== 'tool' || !tools.has(entry.info.name))
        .map(({ entry, text }) => (entry ? `${entry.info.name}: ${text}` : text)),
    ],
  };
}

function checkGuardNames(given: readonly string[], known: ReadonlySet<string>): void {
  const unknown = given.find((name) => !known.has(name));
  if (unknown === undefined) return;
  throw new CommandError(
    `No route has the guard "${unknown}". Pass --guard with one of: ${[...known].join(', ') || '(none)'}.`,
  );
}

export async function describeApp(
  loaded: LoadedApp,
  { server, all, guards }: Command,
): Promise<Report> {
  const { view, servers } = await readServers(loaded);
  const chosen = servers
    .filter(({ settings }) => server === undefined || settings.id === server)
    .sort((a, b) => (a.settings.id < b.settings.id ? -1 : 1));
  if (chosen.length === 0) {
    const ids = servers.map(({ settings }) => settings.id).join(', ');
    throw new CommandError(
      `There is no MCP server "${server}". Pass --server with one of: ${ids}.`,
    );
  }
  const findGuards = createGuardLookup(view, loaded.source === 'app', guards);
  const catalogs = chosen.flatMap(({ catalog }) => catalog ?? []);
  const routes = [
    ...view.routes.routes,
    ...catalogs.flatMap(({ entries }) => entries.map(({ target }) => target.route)),
  ];
  const findSourceTypes = chosen.find((one) => one.findSourceTypes)?.findSourceTypes;
  checkGuardNames(guards, new Set(routes.flatMap((route) => findGuards(route))));
  return {
    formatVersion: FORMAT_VERSION,
    source: loaded.source,
    notes: [...SOURCE_NOTES[loaded.source], ...chosen.flatMap(writeNotes)],
    servers: chosen.flatMap((one) =>
      one.catalog ? describeServer(one, one.catalog, findGuards) : [],
    ),
    otherRoutes: all
      ? await describeOtherRoutes({ ...view, findSourceTypes }, catalogs, findGuards)
      : undefined,
  };
}
