import type { BindingCaller } from '../signature.interface.js';
import { ArgumentReader } from './argument-reader.js';
import { PublishedForm } from './as-published.js';
import type { Binding, Place } from './binding.interface.js';
import type { Findings } from './findings.js';
import { findMisreadQuery } from './misread-query.js';
import { argumentName, gatherFromPlaces, findField, sortIntoPlaces } from './places.js';
import type { PlaceValues } from './places.js';
import { quoted } from './problem-text.js';
import { asCarried, chooseQueryStyle } from './query-style.js';
import { findFalseReadAsTrue } from './false-read-as-true.js';

const DEFAULT_MAX_DEPTH = 64;
const MAX_NOTICES = 10;

/**
 * A call's normalised arguments. Both the request and the approval question are built from them.
 */
export interface CanonicalCall {
  /** The arguments as `ArgumentReader` returned them. */
  readonly values: Record<string, unknown>;
  /** The values by place, without those that a request cannot carry. */
  readonly placed: PlaceValues;
  readonly findings: Findings;
  /** Notes for the agent about arguments that the handler will not see. */
  readonly notices: readonly string[];
  /** Notes about arguments that are sent, but that the app then ignores or changes. */
  readonly misread: readonly string[];
}

export function canonicalCall(
  args: unknown,
  binding: Binding,
  caller: BindingCaller,
): CanonicalCall {
  const maxDepth = caller.limits?.maxDepth ?? DEFAULT_MAX_DEPTH;
  const reader = new ArgumentReader(binding.reserved ?? [], maxDepth, !binding.flat);
  const values = reader.read(args ?? {}, binding.root) as Record<string, unknown>;
  const placed = sortIntoPlaces(values, binding);
  const { findings } = reader;
  const notices = [...findings.notices];
  /** Reports a value that will not arrive as sent. A write is refused, and a read gets `notice`. */
  const note = (place: Place, name: string, notice: string, problem: string): void => {
    const list = binding.writes ? findings.problems : notices;
    if (list.length >= MAX_NOTICES) return;
    list.push(`${quoted(argumentName(place, name, binding))} ${binding.writes ? problem : notice}`);
  };

  for (const [name, value] of Object.entries(placed.headers)) {
    const own = caller.credentials?.[name.toLowerCase()] ?? caller.headers[name.toLowerCase()];
    // Ignore the caller's own Accept, which is about the MCP response.
    if (own === undefined || name === 'accept') continue;
    delete placed.headers[name];
    if (own !== value)
      note(
        'headers',
        name,
        'was not used: the connection sets that header.',
        'cannot be used: the connection sets that header. Leave it out.',
      );
  }
  for (const [name, value] of Object.entries(placed.query)) {
    const carried = asCarried(name, value, binding.query);
    if (carried === undefined) {
      delete placed.query[name];
      note(
        'query',
        name,
        'is empty, which a URL cannot say, so the call ran without it.',
        'is empty, which a URL cannot say. The app would act as if it were not given, perhaps on every record. Give it a value, or leave it out if you mean that.',
      );
    } else if (carried !== value) {
      placed.query[name] = carried;
      note(
        'query',
        name,
        'was sent without its null and empty parts, which a URL cannot carry.',
        'has null or empty parts, which a URL cannot carry. Give them values, or leave them out.',
      );
    }
  }
  const changed = [...findFalseReadAsTrue(placed, binding), ...findMisreadQuery(placed, binding)];
  if (binding.writes)
    findings.problems.push(...changed.map((one) => `${one} So the call is refused.`));
  const misread = [...findings.stripped, ...changed];
  return { values, placed, findings, notices: [...notices, ...changed], misread };
}

/** The call in the agent's names, with each value as the app will read it. */
export function showCall({ values, placed }: CanonicalCall, binding: Binding): object {
  const query = { ...placed.query };
  const asJson = new Set<unknown>();
  for (const [name, value] of Object.entries(query)) {
    const style = chooseQueryStyle(name, value, binding.query);
    if (typeof value === 'object' && style.kind === 'json') asJson.add(value);
    // Show `1,2,3` as the list that the app will split it into.
    const field = findField('query', name, binding);
    const separator =
      style.kind === 'joined' ? style.separator : binding.query.separators?.get(name);
    if (typeof value === 'string' && separator && field?.shape.type === 'array') {
      query[name] = value.split(separator);
    }
  }
  const body = binding.isForm?.(placed.body) ? withoutEmptyLists(placed.body) : placed.body;
  const sent = gatherFromPlaces(Object.keys(values), { ...placed, query, body }, binding);
  return new PublishedForm(sent, binding.root, { asJson }).value as object;
}

function withoutEmptyLists(form: unknown): object {
  const fields = Object.entries(form ?? {});
  return Object.fromEntries(fields.filter(([, one]) => !Array.isArray(one) || one.length > 0));
}
