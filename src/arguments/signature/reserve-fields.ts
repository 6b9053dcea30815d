import type { Field, ObjectContent, Shape } from '../../schema/shape.js';
import type { Binding, FixedField, Layout } from '../binding/binding.interface.js';
import { reservedPath, splitSteps, type ReservedPath } from '../binding/reserved-paths.js';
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
  const fixed: FixedField[] = [];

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
  for (const [name, value] of Object.entries(options.fixed ?? {})) {
    const matches = findMatches(name, shapes);
    taken.push(...matches.map((match) => ({ ...match, isFixed: true })));
    const targets = matches.map(({ place, steps }) => ({
      place,
      path: steps.map((step) => ({ name: step.name, isList: step.field?.shape.type === 'array' })),
    }));
    fixed.push({ option: name, value, targets });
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
    const shape = here.reduce((own, { steps, isFixed }) => without(own, steps, isFixed), given);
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

function without(shape: Shape, [step, ...below]: readonly FieldStep[], isFixed: boolean): Shape {
  // An object of unknown shape publishes no fields, so there is nothing to remove.
  if (!step?.field) return shape;
  const inner = (field: Field): Field => {
    const rest = without(field.shape, below, isFixed);
    if (!isFixed) return { ...field, shape: rest };
    // We always send the object that holds a fixed value. The agent must only if it has required
    // fields.
    const isNeeded = getContent(rest)?.fields.some(({ required, hidden }) => required && !hidden);
    const required = rest.type === 'array' ? field.required : !!isNeeded;
    return { ...field, required, shape: { ...rest, nullable: false } };
  };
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
