import { relative, sep } from 'node:path';
import { VersioningType, type Type } from '@nestjs/common';
import type { Catalog } from '../../catalog/catalog.interface.js';
import { planBoot } from '../../catalog/plan-boot.js';
import { verbAndPath } from '../../catalog/rules/route-defaults.js';
import { getClassName } from '../../common/classes.js';
import { routeTools } from '../../decorators/definitions.js';
import { listControllers, getRootModuleName, readAppInternals } from '../../nest/container.js';
import { DEFAULT_SERVER, resolveSettings } from '../../options/settings.js';
import { RouteTable } from '../../routing/route-table.js';
import { isBundle } from '../bundles.js';
import type { Command } from '../command.js';
import { findDefaultProject } from '../types/compiler.js';
import { findBundledSources } from './find-bundled-source.js';
import { findSources, type AppSources, type ClassSource } from './find-source.js';
import type { LoadedApp } from './load-app.js';
import { isUndescribed } from './review.js';
import { writeScaffoldLines } from './scaffold-lines.js';
import { comment, literal } from './source-text.js';
import { viewApp } from './view-app.js';

const HEAD = `// The routes that agents may call. Save this file beside the root module, and pass \`mcpTools\` to
// McpModule.forRoot() as \`tools\`. Delete what agents do not need, and read each "Review" line.
import { routeTool } from 'nestjs-mcp-controllers';`;

/** Every route as a tool, whatever the app exposes now. It need not import McpModule. */
async function catalogAllRoutes(loaded: LoadedApp): Promise<Catalog> {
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

function locateControllers(
  controllers: readonly Type[],
  { app }: LoadedApp,
  { file, project }: Command,
): Promise<AppSources> {
  if (project === undefined && !isBundle(file)) return findSources(controllers, file);
  const rootName = getRootModuleName(readAppInternals(app).modules);
  return findBundledSources(controllers, rootName, project ?? findDefaultProject());
}

function writeImport(
  { importPath, exportName }: ClassSource,
  local: string,
  folder: string,
): string {
  const path = relative(folder, importPath).replaceAll(sep, '/');
  const specifier = path.startsWith('../') ? path : `./${path}`;
  const names = exportName === local ? local : `${exportName} as ${local}`;
  return `import { ${names} } from ${literal(specifier)};`;
}

/** A TypeScript allowlist of the app's routes, grouped by controller. */
export async function scaffold(loaded: LoadedApp, command: Command): Promise<string> {
  const { tools, skipped } = await catalogAllRoutes(loaded);
  const types = [...new Set(listControllers(readAppInternals(loaded.app).modules))];
  const { rootFolder, classes } = await locateControllers(types, loaded, command);
  const needsDescription = [...tools.values()].filter(isUndescribed).length < tools.size / 2;
  const locals = new Set(['routeTool', 'mcpTools']);
  const [imports, groups]: [string[], string[]] = [[], []];

  for (const type of types) {
    const source = classes.get(type);
    const base = getClassName(type).replace(/[^\p{ID_Continue}$]/gu, '');
    let local = base;
    for (let count = 2; locals.has(local); count++) local = `${base}${count}`;
    locals.add(local);

    const own = [...tools.values()].filter(({ target }) => target.route.type === type);
    const lines = [...new Set(own.map(({ target }) => target.route.methodName))].flatMap((name) => {
      const mounts = own.filter(({ target }) => target.route.methodName === name);
      return writeScaffoldLines(mounts, { local, source, needsDescription });
    });
    for (const { route, reason } of skipped.filter((one) => one.route.type === type)) {
      lines.push(comment(`${verbAndPath(route)} cannot be a tool: ${reason}`));
    }
    if (lines.length === 0) continue;
    groups.push([`// ${local}`, ...lines].map((line) => `  ${line}`).join('\n'));
    if (!source) continue;
    // An import that nothing uses is an error under `noUnusedLocals`.
    const isUsed = lines.some((line) => !line.startsWith('//'));
    imports.push(`${isUsed ? '' : '// '}${writeImport(source, local, rootFolder)}`);
  }
  return `${[HEAD, ...imports].join('\n')}\n\nexport const mcpTools = [\n${groups.join('\n\n')}\n];`;
}
