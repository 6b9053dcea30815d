// Finds the arguments with which a tool's route pages its list, from their usual names.

import type { Tool } from '../catalog/catalog.interface.js';
import { parsePath } from '../common/dotted-path.js';
import { isRecord } from '../common/objects.js';
import { toPlainName } from '../common/text.js';
import { getValueAt } from '../common/value-at.js';
import type { McpPaging } from '../interfaces/paging.interface.js';
import type { McpJsonSchema } from '../interfaces/schema.interface.js';
import type { Arguments } from '../invocation/call.js';

/** What an argument can do for paging. */
export const ROLES = ['page', 'offset', 'cursor', 'size'] as const;
export type Role = (typeof ROLES)[number];

export interface ToolArgument {
  readonly path: readonly string[];
  /** Empty for an argument that the tool's schema does not name. */
  readonly schema: McpJsonSchema;
  /** Its name is also common for filters, such as `size` or `after`, so the agent's value is kept. */
  readonly mayBeFilter?: boolean;
  readonly isRequired?: boolean;
}

export type PagingArguments = Partial<Record<Role, ToolArgument>>;

const NAMES: Record<Role, RegExp> = {
  page: /^(?:cur(?:rent)?)?page(?:number|num|no|index|idx)?$/,
  offset: /^(?:page)?(?:offset|skip|startindex|skipcount)$/,
  cursor:
    /^(?:(?:next|page|start|after)?cursor|(?:next|page|nextpage|continuation|pagination|skip)token|(?:starting|start)?after|(?:after|last|cursor)id)$/,
  size: /^(?:limit|take|page(?:size|limit)|(?:items|rows|results)?perpage|max(?:results|items|resultcount)|size|first|top)$/,
};
const ALSO_FILTERS = /^(?:size|first|top|(?:starting|start)?after|(?:after|last)id)$/;
/** Object arguments that may have the paging arguments inside them. */
const GROUPS = /^(?:params|query|body|input|options|pag(?:e|er|ing|ination|eable|einfo))$/;

export function findRole(name: string): Role | undefined {
  const plain = toPlainName(name);
  return ROLES.find((role) => NAMES[role].test(plain));
}

/** The tool's own `paging`, or the module's. */
export const choosePaging = (
  tool: Tool,
  shared: McpPaging | false | undefined,
): McpPaging | false => tool.options.paging ?? shared ?? {};

export function findPagingArguments(
  tool: Tool,
  args: Arguments,
  paging: McpPaging,
): PagingArguments {
  const found: PagingArguments = {};
  const all = [...listArguments(tool, args)];
  const hasPageSize = all.some(({ path }) => /^(?:page)?size$/.test(toPlainName(path.at(-1)!)));
  for (const argument of all) {
    const { path, schema } = argument;
    const name = path.at(-1)!;
    // JSON:API has `page[number]` and `page[size]`, and Ant Design has `current` and `pageSize`.
    const isPageNumber = name === 'current' && hasPageSize && !found.page;
    const role = isPageNumber
      ? 'page'
      : (findRole(`${path.at(-2) ?? ''}${name}`) ?? findRole(name));
    const mayBeFilter = ALSO_FILTERS.test(toPlainName(name)) && !/^pag/i.test(path.at(-2) ?? '');
    if (!role || (found[role] && !found[role].mayBeFilter)) continue;
    if (role !== 'cursor' && !acceptsNumber(schema, getValueAt(args, path))) continue;
    if (!GROUPS.test(name) || !identifiesRecord(tool, name))
      found[role] = { ...argument, mayBeFilter };
  }
  if (found.size?.mayBeFilter && !found.page && !found.offset && !found.cursor) delete found.size;

  const named: PagingArguments = {};
  for (const role of ROLES) {
    const argument = paging[role] && findArgument(tool, paging[role]);
    if (argument) named[role] = argument;
  }
  const namesPosition = named.page ?? named.offset ?? named.cursor;
  return namesPosition ? { size: found.size, ...named } : { ...found, ...named };
}

/** The argument of this name, if the tool takes it. A tool whose arguments are unknown takes any. */
export function findArgument(tool: Tool, name: string): ToolArgument | undefined {
  const wanted = parsePath(name).join('.');
  const known = [...listArguments(tool, {})].find(({ path }) =>
    `.${path.join('.')}`.endsWith(`.${wanted}`),
  );
  const schema = getValueAt(
    tool.info.inputSchema,
    parsePath(name).flatMap((key) => ['properties', key]),
  );
  if (isRecord(schema) && known?.path.join('.') !== wanted)
    return { path: parsePath(name), schema };
  if (known || !tool.signature.hasUnknownArguments) return known;
  const group = ['query', 'body'].find((place) =>
    getValueAt(tool.info.inputSchema, ['properties', place, 'additionalProperties']),
  );
  return {
    path: group && !wanted.startsWith(`${group}.`) ? [group, ...parsePath(name)] : parsePath(name),
    schema: {},
  };
}

/** The arguments in the tool's schema. If the schema is open, also those that the agent sent. */
function* listArguments(
  tool: Tool,
  args: Arguments,
  path: readonly string[] = [],
  holder = tool.info.inputSchema,
): Generator<ToolArgument> {
  const properties = (holder.properties ?? {}) as Record<string, McpJsonSchema>;
  const sent = tool.signature.hasUnknownArguments && getValueAt(args, path);
  for (const name of new Set([
    ...Object.keys(properties),
    ...(isRecord(sent) ? Object.keys(sent) : []),
  ])) {
    const schema = Object.hasOwn(properties, name) ? properties[name]! : {};
    const isRequired = Array.isArray(holder.required) && holder.required.includes(name);
    if (schema.type !== 'object') yield { path: [...path, name], schema, isRequired };
    else if (GROUPS.test(toPlainName(name)))
      yield* listArguments(tool, args, [...path, name], schema);
  }
}

/** Whether it can hold a number. Queries often type numbers as strings, but a `page` may also be a slug. */
function acceptsNumber({ type, format, enum: values }: McpJsonSchema, sent: unknown): boolean {
  const isCount = (value: unknown): boolean => /^\s*-?\d*\s*$/.test(String(value));
  const types = [type ?? 'string'].flat();
  if (types.includes('integer') || types.includes('number')) return true;
  const isText = types.includes('string') && !format;
  return isText && isCount(sent ?? '') && (!Array.isArray(values) || values.every(isCount));
}

/** Whether a path variable identifies a record, as in `/pages/:page` and `/wiki/:page/comments`. */
function identifiesRecord({ info: { path = '' } }: Tool, name: string): boolean {
  const segments = path.split('/');
  const at = segments.findIndex((segment) => segment.replace(/[{}?]/g, '') === `:${name}`);
  if (at < 0) return false;
  const goesOn = segments.slice(at + 1).some((segment) => segment !== '' && !findRole(segment));
  return goesOn || segments[at - 1] === 'pages';
}
