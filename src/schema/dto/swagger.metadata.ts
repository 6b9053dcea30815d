import type { Type } from '@nestjs/common';
import { isRecord } from '../../common/objects.js';
import type { SwaggerOptions } from '../../nest/swagger.js';
import { overlay } from '../combine-shapes.js';
import { readJsonSchema, type NodeReader } from '../json/read-json-schema.js';
import { oneOfEnum, type Shape } from '../shape.js';
import { readTypeShape } from './design-type.js';
import type { ModelReader } from './dto-context.interface.js';

/** The shape that Swagger would document. `owners` may hold `@ApiExtraModels()` for a `$ref`. */
export function readSwaggerShape(
  options: SwaggerOptions,
  readClass: ModelReader,
  owners: readonly object[],
): Shape {
  const { isArray, description, nullable, default: fallback, example, ...element } = options;
  const isListAlready =
    options.type === 'array' ||
    (options.type as Type | undefined)?.name === 'Array' ||
    (isRecord(options.schema) && options.schema.type === 'array');
  if (isArray && !isListAlready) {
    const { minItems, maxItems, uniqueItems, title, deprecated, ...items } = element;
    const outer = { minItems, maxItems, uniqueItems, title, deprecated, description, nullable };
    const list = { ...outer, default: fallback, example, type: 'array', items };
    return readSwaggerShape(list, readClass, owners);
  }

  const dialect: NodeReader = (node, read) => {
    const type = unwrap(node.type);
    const values = unwrap(node.enum);
    let shape: Shape;
    if (typeof node.$ref === 'string')
      shape = readTypeShape(readClass.findModel(node.$ref, owners), readClass);
    // The plugin writes an inline object type as a map of its properties.
    else if (isRecord(type) && Object.values(type).every(isRecord))
      shape = read({ properties: type });
    else shape = readTypeShape(type, readClass);

    if (typeof values === 'object' && values !== null && !Array.isArray(node.enum)) {
      const members = oneOfEnum(values);
      shape = overlay(shape, shape.type === 'array' ? { items: members } : members);
    }
    return node.schema ? overlay(shape, read(node.schema)) : shape;
  };
  // Ignore Swagger's `required` for results: nothing enforces it, and it is often wrong.
  return readJsonSchema(options, { dialect, requiresNothing: readClass.direction === 'output' });
}

/**
 * Calls a lazy `type: () => Dto`. Unlike a class, an arrow function has no prototype. If it was
 * compiled to a plain function, it is named `type` or `enum` after its option.
 */
export function unwrap(value: unknown): unknown {
  if (typeof value !== 'function') return value;
  const isLazy = !value.prototype || value.name === 'type' || value.name === 'enum';
  return isLazy && value.name !== 'BigInt' ? (value as () => unknown)() : value;
}
