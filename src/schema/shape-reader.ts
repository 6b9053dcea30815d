import type { Type } from '@nestjs/common';
import { standardSchemaOf, type StandardSchema } from '../interfaces/schema.interface.js';
import type { ValidationSettings } from '../nest/pipes.js';
import { shapeOfType } from './dto/design-type.js';
import type { ClassReader, DtoContext } from './dto/dto-context.interface.js';
import { readDto } from './dto/read-dto.js';
import type { TransformerStorage } from './dto/transformer.metadata.js';
import { loadTransformerStorage } from './dto/transformer.storage.js';
import { ObjectShape, type Direction, type Shape } from './shape.js';
import { readStandardSchema } from './standard/read-standard-schema.js';

/** Reads DTO classes and Standard Schemas, each once. It lives for one boot. */
export class ShapeReader {
  private readonly classReaders = new Map<string, ClassReader>();
  private readonly converted = {
    input: new Map<StandardSchema, Promise<Shape>>(),
    output: new Map<StandardSchema, Promise<Shape>>(),
  };

  private constructor(private readonly transformer: TransformerStorage | undefined) {}

  static async create(): Promise<ShapeReader> {
    return new ShapeReader(await loadTransformerStorage());
  }

  /** The shape of a type, `[Type]` or Standard Schema. Rejects if a schema has no JSON form. */
  async read(
    source: unknown,
    direction: Direction,
    pipes: readonly ValidationSettings[] = [],
  ): Promise<Shape> {
    if (Array.isArray(source)) {
      return { type: 'array', items: await this.read(source[0], direction, pipes) };
    }
    const schema = standardSchemaOf(source);
    if (!schema) return shapeOfType(source, (type) => this.classReader(direction, pipes)(type));
    const shape = this.converted[direction].get(schema) ?? readStandardSchema(schema, direction);
    this.converted[direction].set(schema, shape);
    return shape;
  }

  /** A class has one shape for each set of pipes that it passes. */
  classReader(direction: Direction, pipes: readonly ValidationSettings[] = []): ClassReader {
    const key = direction + JSON.stringify(pipes);
    const known = this.classReaders.get(key);
    if (known) return known;

    const shapes = new Map<Type, Shape>();
    const read: ClassReader = (type) => {
      const shape = shapes.get(type) ?? {
        type: 'object',
        object: new ObjectShape(() => readDto(type, context)),
      };
      shapes.set(type, shape);
      return shape;
    };
    const context: DtoContext = {
      direction,
      pipes: pipes.length > 0 ? pipes : [{}],
      transformer: this.transformer,
      readValidated: read,
      readUnvalidated: (type) => this.classReader(direction)(type),
    };
    this.classReaders.set(key, read);
    return read;
  }
}
