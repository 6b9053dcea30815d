import { isRecord } from '../../common/objects.js';
import type { McpJsonSchema } from '../../interfaces/schema.interface.js';
import { readJsonSchema } from '../../schema/json/read-json-schema.js';
import {
  createObjectShape,
  type Field,
  type ObjectContent,
  type Shape,
} from '../../schema/shape.js';
import type { Layout, Place } from '../binding/binding.interface.js';
import type { PlaceShapes } from './read-places.js';
import type { SignatureContext } from './signature-context.js';

const BODILESS = new Set(['GET', 'HEAD', 'DELETE', 'OPTIONS']);

/** Returns a copy of `inputJsonSchema`, if it is set and valid. */
export async function resolveInputJsonSchema({
  options: { inputJsonSchema: given },
  problems,
}: SignatureContext): Promise<McpJsonSchema | undefined> {
  if (!given) return undefined;
  try {
    const schema: unknown = typeof given === 'function' ? await given() : given;
    if (isRecord(schema) && schema.type === 'object') return JSON.parse(JSON.stringify(schema));
    problems.push('`inputJsonSchema` does not describe an object. Give it `type: "object"`.');
  } catch (error) {
    problems.push(`\`inputJsonSchema\` failed (${String(error)}). Make it give plain JSON.`);
  }
  return undefined;
}

/**
 * Adds the arguments that only `inputJsonSchema` declares. They go to a place of unknown shape if
 * there is one, or else to the body or the query, depending on the route's method.
 */
export function adoptInputJsonSchema(
  schema: McpJsonSchema,
  layout: Layout,
  shapes: PlaceShapes,
  { route, problems }: SignatureContext,
): Layout {
  const promised = readJsonSchema(schema);
  const place: Place =
    layout.flat?.otherwise ?? (BODILESS.has(route?.method ?? '') ? 'query' : 'body');

  const adopt = (own: Shape, given: Shape, isTopOfNested: boolean): Shape => {
    const content = own.object?.content;
    if (own.items?.object?.content.reserved) {
      return { ...own, items: adopt(own.items, given.items ?? {}, false) };
    }
    if (!content?.reserved)
      return given.type ? { ...given, nullable: given.nullable || own.nullable } : own;

    const theirs: ObjectContent = given.object?.content ?? { fields: [], rest: {} };
    const fields = new Map<string, Field>(content.fields.map((field) => [field.name, field]));
    for (const field of theirs.fields) {
      const known = own.object?.arguments.get(field.name) ?? fields.get(field.name);
      if (known) {
        const shape = adopt(known.shape, field.shape, false);
        const nullable = shape.nullable && !known.textual;
        fields.set(known.name, { ...known, hidden: undefined, shape: { ...shape, nullable } });
      } else if (content.reserved.has(field.name)) {
        problems.push(
          `\`inputJsonSchema\` has "${field.name}", which is omitted or fixed. Remove it there.`,
        );
      } else if (isTopOfNested) {
        const names = [...fields.keys()].join(', ');
        problems.push(
          `\`inputJsonSchema\` has "${field.name}", but the arguments are nested. Put it under one of: ${names}.`,
        );
      } else fields.set(field.name, field);
    }
    const rest = isTopOfNested ? undefined : (theirs.rest ?? content.rest);
    return {
      ...own,
      ...createObjectShape({
        ...content,
        fields: [...fields.values()],
        rest,
        isUnknown: content.isUnknown && !theirs.rest,
      }),
      union: undefined,
    };
  };

  const root = adopt(layout.root, promised, !layout.flat);
  if (!layout.flat) return { root };
  const { fields = [], rest } = root.object?.content ?? {};
  const hasMore = rest ?? fields.some(({ name }) => !layout.flat?.places.has(name));
  if (hasMore && !shapes.has(place)) shapes.set(place, createObjectShape({ fields: [] }));
  return { root, flat: { ...layout.flat, otherwise: place } };
}
