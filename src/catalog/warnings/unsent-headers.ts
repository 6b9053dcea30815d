import type { Type } from '@nestjs/common';
import { describeUnsentHeader, UNSENT_HEADER } from '../../arguments/body/unsendable.js';
import { whyNoArgument } from '../../arguments/signature/refused-options.js';
import { classChain } from '../../common/classes.js';
import { listProviderClasses } from '../../nest/container.js';
import { listGlobalGuards } from '../../nest/guards.js';
import { readDeclaredGuards } from '../../nest/metadata.js';
import { readClassHeaders } from '../../nest/request-readers.js';
import { createParameterLookup } from '../../nest/swagger.js';
import type { AppView, BootWarning, CheckedCatalog, Tool } from '../catalog.interface.js';
import { listSome } from './warning-lines.js';

/** `headers[TENANT_HEADER]` or `request.get(name)`, which may be any header. */
const READS_COMPUTED_HEADER = /\bheaders\[[^'"`]|\b(?:req|request)\.(?:get|header)\([^'"`]/;

/** The source of a guard's class and of the classes that it extends. */
function readGuardCode(guard: unknown): string {
  const type = typeof guard === 'function' ? guard : guard?.constructor;
  const own = (guard as { canActivate?: unknown } | undefined)?.canActivate;
  return [own, ...(type?.prototype ? classChain(type as Type) : [])].join();
}

/** An `@ApiHeader()` that does not say whether it is required is needed if a guard reads it. */
export function findGuardHeaders({ tools }: CheckedCatalog, app: AppView): BootWarning[] {
  let globalGuards: unknown[] | undefined;
  const findGlobalGuards = (): unknown[] => {
    const { provided, added } = listGlobalGuards(app.modules, app.config, false);
    const classes = listProviderClasses(app.modules).filter(([, one]) => provided.includes(one));
    return [...classes.map(([type]) => type), ...added];
  };
  return [...tools.values()].flatMap((tool) => {
    const names = findUndecidedHeaders(tool);
    if (names.length === 0) return [];
    const { type, handler } = tool.target.route;
    globalGuards ??= findGlobalGuards();
    const code = [...globalGuards, ...readDeclaredGuards(type), ...readDeclaredGuards(handler)]
      .map(readGuardCode)
      .join();
    const isRead = (name: string): boolean =>
      READS_COMPUTED_HEADER.test(code) || code.toLowerCase().includes(name.toLowerCase());
    return names.filter(isRead).map((name) => ({ entry: tool, ...describeUnsentHeader(name) }));
  });
}

function findUndecidedHeaders({ info, options, target: { route } }: Tool): string[] {
  if (info.kind !== 'route') return [];
  const documented = [
    ...readClassHeaders(route.type),
    ...createParameterLookup([route.handler])('header'),
  ];
  const decided = [
    ...(options.headers ?? []),
    ...documented.filter(({ required }) => required !== undefined).map(({ name }) => String(name)),
  ].map((name) => name.toLowerCase());
  return [...new Set(documented.map(({ name }) => String(name)))].filter(
    (name) => name && !decided.includes(name.toLowerCase()) && !whyNoArgument(name),
  );
}

/**
 * A tenant's header may be on every route, and come from the login. So the warnings about one
 * header become a single warning about the server.
 */
export function mergeHeaderWarnings(warnings: readonly BootWarning[]): BootWarning[] {
  const byKind = new Map<string, BootWarning[]>();
  for (const warning of warnings.filter(({ kind }) => kind.startsWith(UNSENT_HEADER))) {
    if (!byKind.has(warning.kind)) byKind.set(warning.kind, []);
    byKind.get(warning.kind)!.push(warning);
  }
  return warnings.flatMap((warning) => {
    const same = byKind.get(warning.kind);
    if (!same || same.length === 1) return warning;
    if (warning !== same[0]) return [];
    const names = listSome(same.map(({ entry }) => entry!.info.name));
    return {
      kind: warning.kind,
      text: `Each of ${same.length} MCP tools (${names}): ${warning.text}`,
    };
  });
}
