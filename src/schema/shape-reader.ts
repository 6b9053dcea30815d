import type { Type } from '@nestjs/common';
import { toStandardSchema, type StandardSchema } from '../interfaces/schema.interface.js';
import type { ValidationSettings } from '../nest/pipes.js';
import { readTypeShape } from './dto/design-type.js';
import type { DtoContext, ModelReader } from './dto/dto-context.interface.js';
import { readDto } from './dto/read-dto.js';
import { SwaggerModels } from './dto/swagger-models.js';
import type { TransformerStorage } from './dto/transformer.metadata.js';
import { loadTransformerStorage } from './dto/transformer.storage.js';
import { ValidatorOrigins } from './dto/validator-origins.js';
import { readValueClassShape } from './dto/value-classes.js';
import { ObjectShape, type Direction, type Shape } from './shape.js';
import type { Reading } from './standard/converter.interface.js';
import { readStandardSchema } from './standard/read-standard-schema.js';

/** Reads DTO classes and Standard Schemas, each once. It lives for one boot. */
export class ShapeReader {
  private readonly classReaders = new Map<string, ModelReader>();
  private readonly origins = new ValidatorOrigins();
  private readonly converted = {
    input: new Map<StandardSchema, Promise<Shape>>(),
    output: new Map<StandardSchema, Promise<Shape>>(),
    unparsed: new Map<StandardSchema, Promise<Shape>>(),
  };

  private constructor(
    private readonly transformer: TransformerStorage | undefined,
    private readonly models: SwaggerModels,
  ) {}

  /** `controllers` is called only if a Swagger `$ref` has to be looked up. */
  static async create(controllers: () => readonly Type[]): Promise<ShapeReader> {
    return new ShapeReader(await loadTransformerStorage(), new SwaggerModels(controllers));
  }

  /** The shape of a type, `[Type]` or Standard Schema. Rejects if JSON Schema cannot express it. */
  async read(
    source: unknown,
    reading: Reading,
    pipes: readonly ValidationSettings[] = [],
  ): Promise<Shape> {
    if (Array.isArray(source)) {
      return { type: 'array', items: await this.read(source[0], reading, pipes) };
    }
    const schema = toStandardSchema(source);
    const direction = reading === 'input' ? 'input' : 'output';
    if (!schema) return readTypeShape(source, (type) => this.classReader(direction, pipes)(type));
    const shape = this.converted[reading].get(schema) ?? readStandardSchema(schema, reading);
    this.converted[reading].set(schema, shape);
    return shape;
  }

  /** The reader for an argument's class that no pipe validates. */
  skippedClassReader(): ModelReader {
    return this.classReader('input', [], true);
  }

  /** A class has one shape for each set of pipes that it passes, and one for when they skip it. */
  classReader(
    direction: Direction,
    pipes: readonly ValidationSettings[] = [],
    isSkipped = false,
  ): ModelReader {
    const key = JSON.stringify([direction, pipes, isSkipped]);
    const known = this.classReaders.get(key);
    if (known) return known;

    const shapes = new Map<Type, Shape>();
    const readClass = (type: Type): Shape => {
      const shape = shapes.get(type) ??
        readValueClassShape(type, direction) ?? {
          type: 'object',
          object: new ObjectShape(() => readDto(type, context)),
        };
      shapes.set(type, shape);
      return shape;
    };
    const read = Object.assign(readClass, {
      direction,
      findModel: this.models.find.bind(this.models),
    });
    this.classReaders.set(key, read);
    const context: DtoContext = {
      direction,
      pipes: pipes.length > 0 ? pipes : [{}],
      isSkipped,
      transformer: this.transformer,
      origins: this.origins,
      readValidated: read,
      readUnvalidated: this.classReader(direction, insideSkipped(pipes), direction === 'input'),
    };
    return read;
  }
}

/**
 * The settings that apply inside an unvalidated object: class-transformer still removes keys there.
 */
function insideSkipped(pipes: readonly ValidationSettings[]): ValidationSettings[] {
  const excludePrefixes = pipes.flatMap((pipe) => pipe.transformOptions?.excludePrefixes ?? []);
  const version = pipes
    .map((pipe) => pipe.transformOptions?.version)
    .find((one) => one !== undefined);
  const removesKeys = excludePrefixes.length > 0 || version !== undefined;
  return removesKeys ? [{ transformOptions: { excludePrefixes, version } }] : [];
}
