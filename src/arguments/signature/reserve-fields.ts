import type { Field, ObjectContent, Shape } from '../../schema/shape.js';
import type { Binding, Layout, PathStep, Place } from '../binding/binding.interface.js';
import { MAY_REPLACE } from '../binding/fill-fixed.js';
import { reservedPath, splitSteps, type ReservedPath } from '../binding/reserved-paths.js';
import { findRivalConditions } from './crud-conditions.js';
import {
  getContent,
  findMatches,
  mapContent,
  noSuchField,
  resolve,
  listSpellings,
  type Match,
  type FieldStep,
} from './field-paths.js';
import type { PlaceShapes } from './read-places.js';
import type { SignatureContext } from './signature-context.js';

interface Taken extends Match {
  readonly isFixed: boolean;
}

export interface Reservation extends Required<Pick<Binding, 'fixed' | 'reserved'>> {
  readonly taken: readonly Taken[];
}

/**
 * Removes the `omit` and `fixed` fields from the shapes, and marks each place as holding arguments.
 * Returns what the server must fill in, and what the agent must not send.
 */
export function reserveFields(shapes: PlaceShapes, context: SignatureContext): Reservation {
  const { options, problems } = context;
  const taken: Taken[] = [];
  const isUpdate = (place: Place): boolean =>
    place === 'body' && /^(PATCH|PUT)$/.test(context.route?.method ?? '');

  for (const name of options.omit ?? []) {
    const matches = findMatches(name, shapes);
    // In `PUT /items/:id`, to omit `id` can only mean the one in the body.
    const omissible = matches.filter(
      ({ place, steps }) => place !== 'params' || !steps[0]?.field?.required,
    );
    taken.push(...omissible.map((match) => ({ ...match, isFixed: false })));
    if (matches.length === 0) problems.push(noSuchField('omit', name, shapes));
    else if (omissible.length === 0) {
      problems.push(`\`omit\` names "${name}", which the path needs. Set it with \`fixed\`.`);
    }
  }
  const named = Object.entries(options.fixed ?? {}).map(([name, value]) => ({
    name,
    value,
    matches: findMatches(name, shapes),
  }));
  const rivals = findRivalConditions(
    named.flatMap(({ matches }) => matches),
    shapes,
    context,
  );
  taken.push(...rivals.map((match) => ({ ...match, isFixed: false })));
  for (const { name, matches } of named) {
    taken.push(...matches.map((match) => ({ ...match, isFixed: true })));
    warnOfDottedKey(matches, context);
    if (matches.length === 0) problems.push(noSuchField('fixed', name, shapes));
    else if (matches.every(({ steps }) => steps.some(({ field }) => field?.hidden === 'dropped'))) {
      problems.push(
        `\`fixed\` names "${name}", which \`whitelist\` or @Exclude() removes before the handler ` +
          'sees it. Give it a validator, such as @Allow(), and do not exclude it.',
      );
    }
  }

  // This is empty only if nothing is reserved at any depth.
  const names = new Set(
    taken.flatMap(({ steps }) => spelledPaths(steps).map((keys) => keys.join('.'))),
  );
  for (const [place, given] of shapes) {
    const here = taken.filter((match) => match.place === place);
    const shape = here.reduce(
      (own, { steps, isFixed }) =>
        without(own, steps, (holder) => (isFixed ? asHolder(holder, isUpdate(place)) : holder)),
      given,
    );
    const reserve = (content: ObjectContent): ObjectContent => {
      for (const { name, hidden, required } of content.fields) {
        if (hidden !== 'undocumented' || !required) continue;
        context.warn(
          'hidden-required',
          `"${name}" is required, but hidden from the schema. Set it with \`fixed\`.`,
        );
      }
      // An undeclared argument that is null is dropped, unless this shape is nullable.
      const takesNull = options.nullable === true && place === 'body';
      const rest = content.rest && takesNull ? { ...content.rest, nullable: true } : content.rest;
      return Object.assign({}, content, { rest, reserved: names });
    };
    // Leave a list of unknown items as it is, unless they must be checked for reserved names.
    const isFreeList = shape.type === 'array' && !shape.items?.object && here.length === 0;
    if (!isFreeList) shapes.set(place, mapContent(shape, reserve));
  }
  const fixed = named.map(({ name, value, matches }) => ({
    option: name,
    value,
    targets: matches.map(({ place, steps }) => ({
      place,
      path: toPath(steps, shapes.get(place)!, isUpdate(place)),
    })),
  }));
  return { fixed, taken, reserved: taken.flatMap(listReservedPaths) };
}

/**
 * Warns about an ambiguous `a.b`: if the route reads `a[b]`, a fixed filter would have no effect.
 */
function warnOfDottedKey(matches: readonly Match[], { warn }: SignatureContext): void {
  const [step] = matches.find(({ place }) => place === 'query')?.steps ?? [];
  if (!step || step.field || !/^[^[]+\./.test(step.name)) return;
  const [first, ...below] = splitSteps(step.name);
  warn(
    'dotted-query-key',
    `\`fixed\` sends "${step.name}" as one query key, dots and all. If it is a field of an object, ` +
      `write "${first}[${below.join('][')}]". Or describe the key with \`query\` or @ApiQuery().`,
  );
}

/**
 * Refuses an `inputJsonSchema` that declares a reserved nested field, which the agent could then
 * send.
 */
export function refusePromised(
  { taken }: Reservation,
  { root, flat }: Layout,
  { problems }: SignatureContext,
): void {
  for (const { place, steps } of taken.filter((match) => match.steps.length > 1)) {
    const paths = spelledPaths(steps).map((keys) => [...(flat ? [] : [place]), ...keys].join('.'));
    const promised = paths.find((path) => resolve(root, path)?.at(-1)?.field);
    if (!promised) continue;
    problems.push(
      `\`inputJsonSchema\` has "${promised}", which is omitted or fixed. Remove it there.`,
    );
  }
}

/**
 * The field that holds a fixed value. We can create the object, so the agent must send it only if
 * it has required fields, or if an update might erase its other fields.
 */
function asHolder(field: Field, isUpdate: boolean): Field {
  const shape = { ...field.shape, nullable: false };
  if (shape.type === 'array') return { ...field, shape };
  const content = getContent(shape);
  const others = content?.fields.filter(({ hidden }) => !hidden) ?? [];
  const mayErase = isUpdate && (others.length > 0 || !!content?.rest);
  const notes = (shape.notes ?? []).filter((note) => note !== MAY_REPLACE);
  return {
    ...field,
    required: mayErase || others.some(({ required }) => required),
    shape: { ...shape, notes: mayErase ? [...notes, MAY_REPLACE] : notes },
  };
}

/** The path to a fixed field. `shape` is that of its place, with the reserved fields removed. */
function toPath(
  [step, ...below]: readonly FieldStep[],
  shape: Shape,
  isUpdate: boolean,
): PathStep[] {
  if (!step) return [];
  const field = getContent(shape)?.fields.find(({ name }) => name === step.name);
  const mustBeSent = isUpdate && (!field || (field.required && !field.hidden));
  const ifAbsent = field?.shape.type === 'array' ? 'skip' : mustBeSent ? 'refuse' : 'create';
  return [{ name: step.name, ifAbsent }, ...toPath(below, field?.shape ?? {}, isUpdate)];
}

/** The shape without the field at the end of `steps`. Each field on the way passes `adjust`. */
function without(
  shape: Shape,
  [step, ...below]: readonly FieldStep[],
  adjust: (holder: Field) => Field,
): Shape {
  // An object of unknown shape publishes no fields, so there is nothing to remove.
  if (!step?.field) return shape;
  const inner = (field: Field): Field =>
    adjust({ ...field, shape: without(field.shape, below, adjust) });
  const gone = [step.name, step.field.property];
  return mapContent(shape, (content) => ({
    ...content,
    fields:
      below.length > 0
        ? content.fields.map((field) => (field.name === step.name ? inner(field) : field))
        : content.fields.filter(({ name }) => !gone.includes(name)),
  }));
}

function spelledPaths(steps: readonly FieldStep[]): string[][] {
  return steps.reduce<string[][]>(
    (paths, step) =>
      paths.flatMap((keys) => [...new Set(listSpellings(step))].map((key) => [...keys, key])),
    [[]],
  );
}

function listReservedPaths({ place, steps, isFixed }: Taken): ReservedPath[] {
  // `filter[tenant]` is one key, and yet a nested parser puts its value in `filter`.
  const keys = steps.flatMap(({ name }) => [name, ...name.split(/[[\].]/)]);
  const holders = isFixed ? new Set(keys) : undefined;
  const paths = spelledPaths(steps).map((spelled) => ({
    ...reservedPath(spelled, holders),
    place,
  }));
  return [...new Map(paths.map((path) => [path.rest, path])).values()];
}
