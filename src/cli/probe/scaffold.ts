import { realpathSync } from 'node:fs';
import { dirname, relative, sep } from 'node:path';
import { VersioningType } from '@nestjs/common';
import type { Catalog, Tool } from '../../catalog/catalog.interface.js';
import { planBoot } from '../../catalog/plan-boot.js';
import { verbAndPath } from '../../catalog/rules/route-defaults.js';
import { nameOf } from '../../common/name-of.js';
import { declarationsOf } from '../../decorators/declaration.js';
import { routeTools } from '../../decorators/definitions.js';
import { controllersOf, internalsOf } from '../../nest/container.js';
import { DEFAULT_SERVER, resolveSettings } from '../../options/settings.js';
import { RouteTable } from '../../routing/route-table.js';
import { findSources, type ClassSource } from './find-source.js';
import type { LoadedApp } from './load-app.js';
import { handlesCredentials, isReadLikePost, isUndescribed } from './review.js';
import { viewApp } from './view-app.js';

const HEAD = `// The routes that agents may call. Save this file beside the root module, and pass \`mcpTools\` to
// McpModule.forRoot() as \`tools\`. Delete what agents do not need, and read each "Review" line.
import { routeTool } from 'nestjs-mcp-controllers';`;

const comment = (text: string): string => `// ${text.replace(/\s+/g, ' ')}`;
/** In single quotes, and with no character that would end the comment that a line may stand in. */
const literal = (text: string): string =>
  `'${JSON.stringify(text)
    .slice(1, -1)
    .replace(/\\"|\\.|['\u2028\u2029]/g, unquote)}'`;
const ESCAPES: Record<string, string> = {
  '\\"': '"',
  "'": "\\'",
  '\u2028': '\\u2028',
  '\u2029': '\\u2029',
};
const unquote = (match: string): string => ESCAPES[match] ?? match;

/** Every route as a tool, whatever the app exposes now. It need not import McpModule. */
async function catalogOfAllRoutes(loaded: LoadedApp): Promise<Catalog> {
  const view = viewApp(loaded);
  // A route that another hides would stop the boot. Without main.ts, assume the strictest router,
  // and that versions are told apart.
  const byUri = { getVersioning: { value: () => ({ type: VersioningType.URI }) } };
  const routes =
    loaded.source === 'module'
      ? new RouteTable(view.modules, Object.create(view.config, byUri), undefined)
      : view.routes;
  const tools = [routeTools({ include: () => true })];
  const settings = resolveSettings(DEFAULT_SERVER, { discover: false, tools });
  const { catalogs } = await planBoot({ ...view, routes }, [{ settings, authorizers: [] }]);
  return catalogs.get(settings.id)!;
}

function linesOf(
  tool: Tool,
  owner: string,
  mounts: readonly Tool[],
  isImported: boolean,
): string[] {
  const { type, methodName } = tool.target.route;
  const isDecorated = declarationsOf(type).some(
    (one) => one.kind === 'tool' && one.methodName === methodName,
  );
  const flags = [
    handlesCredentials(tool) &&
      'it may log in or hand out credentials, which an agent must not get.',
    isReadLikePost(tool) &&
      'it looks like a read. If it changes nothing, add `readOnlyHint: true`.',
    !isImported && `its file does not export ${nameOf(type)}.`,
  ].filter((flag) => flag !== false);
  // One name cannot serve a controller that is mounted in several places.
  const name = mounts.length === 1 ? `name: ${literal(tool.info.name)}, ` : '';
  const options = isDecorated ? '' : `, { ${name}description: ${literal(tool.info.description!)} }`;
  const line = `routeTool(${owner}, ${literal(methodName)}${options}),`;
  const remarks = [
    isDecorated && 'Its options are in @McpTool().',
    isUndescribed(tool) && 'Review: say what it is for.',
  ];
  return [
    comment([`${verbAndPath(tool.target.route)}.`, ...remarks].filter(Boolean).join(' ')),
    ...flags.map((flag) => comment(`Review: ${flag}`)),
    flags.length > 0 ? `// ${line}` : line,
  ];
}

function importOf(
  { file, exportName, isCommonJs }: ClassSource,
  local: string,
  root: string,
): string {
  const path = relative(dirname(realpathSync(root)), file).replaceAll(sep, '/');
  // Jest and webpack do not find a CommonJS app's TypeScript under the ending `.js`.
  const specifier = (path.startsWith('../') ? path : `./${path}`).replace(
    isCommonJs ? /\.js$/ : /$^/,
    '',
  );
  const names = exportName === local ? local : `${exportName} as ${local}`;
  return `import { ${names} } from ${literal(specifier)};`;
}

/** A TypeScript allowlist of the app's routes, grouped by controller. */
export async function scaffold(loaded: LoadedApp, rootFile: string): Promise<string> {
  const { tools, skipped } = await catalogOfAllRoutes(loaded);
  const types = [...new Set(controllersOf(internalsOf(loaded.app).modules))];
  const sources = await findSources(types);
  const locals = new Set(['routeTool', 'mcpTools']);
  const [imports, groups]: [string[], string[]] = [[], []];

  for (const type of types) {
    const source = sources.get(type);
    const base = nameOf(type).replace(/[^\p{ID_Continue}$]/gu, '');
    let local = base;
    for (let count = 2; locals.has(local); count++) local = `${base}${count}`;
    locals.add(local);

    const own = [...tools.values()].filter(({ target }) => target.route.type === type);
    const lines = [...new Set(own.map(({ target }) => target.route.methodName))].flatMap((name) => {
      const mounts = own.filter(({ target }) => target.route.methodName === name);
      return linesOf(mounts[0]!, local, mounts, source !== undefined);
    });
    for (const { route, reason } of skipped.filter((one) => one.route.type === type)) {
      lines.push(comment(`${verbAndPath(route)} cannot be a tool: ${reason}`));
    }
    if (lines.length === 0) continue;
    groups.push([`// ${local}`, ...lines].map((line) => `  ${line}`).join('\n'));
    if (!source) continue;
    // An import that nothing uses is an error under `noUnusedLocals`.
    const isUsed = lines.some((line) => !line.startsWith('//'));
    imports.push(`${isUsed ? '' : '// '}${importOf(source, local, rootFile)}`);
  }
  return `${[HEAD, ...imports].join('\n')}\n\nexport const mcpTools = [\n${groups.join('\n\n')}\n];`;
}
