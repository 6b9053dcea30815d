import { isRecord } from '../../common/objects.js';
import { readModuleImports, isModuleClass } from '../../nest/metadata.js';
import { suggestRootModule } from '../bundles.js';
import { CommandError, type Command } from '../command.js';

type Root = { readonly module: object } | { readonly factory: () => unknown };
type Export = readonly [name: string, value: unknown];

const USUAL_NAMES = ['AppModule', 'createApp', 'default'];

const isModule = (value: unknown): value is object =>
  typeof value === 'function'
    ? isModuleClass(value)
    : isRecord(value) && typeof value.module === 'function';
const isFactory = (value: unknown): value is () => unknown =>
  typeof value === 'function' && !/^class\b/.test(String(value));

/** Node shows a CommonJS file's `module.exports` as the default export. */
function listExports(namespace: Record<string, unknown>): Export[] {
  const inner = namespace.default;
  const isCommonJs = isRecord(inner) && !isModule(inner);
  const all = isCommonJs ? { ...namespace, ...(inner as object) } : namespace;
  return Object.entries(all).filter(([name]) => name !== 'module.exports');
}

/** Prefers modules, which need no database, and among them those that no other imports. */
function findCandidates(all: readonly Export[]): Export[] {
  const modules = all.filter(([, value]) => isModule(value));
  if (modules.length === 0) return all.filter(([, value]) => isFactory(value));
  const imported = modules.flatMap(([, value]) => readModuleImports(value as object));
  return modules.filter(([, value]) => !imported.includes(value));
}

function choose(all: readonly Export[], { file, exportName }: Command): unknown {
  const usable = all.filter(([, value]) => isModule(value) || isFactory(value));
  if (usable.length === 0) {
    throw new CommandError(
      `${file} exports no Nest module and no app factory. ${suggestRootModule(file)}`,
    );
  }
  const candidates = exportName === undefined ? findCandidates(usable) : usable;
  const isOnly = exportName === undefined && new Set(candidates.map(([, one]) => one)).size === 1;
  const byName = new Map(candidates);
  const chosen = isOnly
    ? candidates[0]![1]
    : (exportName === undefined ? USUAL_NAMES : [exportName])
        .map((name) => byName.get(name))
        .find(Boolean);
  if (chosen) return chosen;
  const problem =
    exportName === undefined
      ? 'has several exports that could be the app'
      : `exports no module or factory named "${exportName}"`;
  const names = usable.map(([name]) => name).join(', ');
  throw new CommandError(`${file} ${problem}. Pass --export with one of: ${names}.`);
}

export function findExport(namespace: Record<string, unknown>, command: Command): Root {
  const chosen = choose(listExports(namespace), command);
  return isModule(chosen) ? { module: chosen } : { factory: chosen as () => unknown };
}
