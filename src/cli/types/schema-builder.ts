import type ts from 'typescript';
import type { TypeSchema } from '../../types/types-file.interface.js';
import {
  findBrandedType,
  findBuiltInName,
  findElementType,
  findValueSchema,
  isAnyJson,
  isFixedTuple,
  isList,
  selectSendable,
  splitUnion,
} from './classify-type.js';
import type { Compiler } from './compiler.js';
import { convertLiterals } from './convert-literals.js';
import { readDocComment } from './doc-comments.js';
import { Gaps } from './gaps.js';
import { compareText, DefinitionNames, sortMembers } from './name-types.js';
import { findDataProperties, findUnresolvedBase } from './object-members.js';

// A generic type can make new types without end, and Prisma's inputs reach every related model.
const MAX_DEPTH = 8;
const MAX_OBJECTS_PER_PARAMETER = 200;

const ANY_VALUE: TypeSchema = {};
const ANY_OBJECT: TypeSchema = { type: 'object', additionalProperties: ANY_VALUE };

/** Where a type is used. */
interface Position {
  /** Those of the parameter or the definition that is being written. */
  readonly gaps: Gaps;
  /** From that parameter or definition to here, such as `stops[]`. */
  readonly path: string;
  /** What to call an object type here if it has no name. */
  readonly name: string;
  /** Levels of objects below the parameter. A list counts as half a level. */
  readonly depth: number;
  /** The unions that are being written around this position. */
  readonly openUnions: readonly ts.Type[];
  /** Shared by all positions below one parameter. */
  readonly budget: { objectsLeft: number };
}

/**
 * Turns TypeScript types into JSON Schema. An object type becomes a definition that all its uses
 * share. Definitions are written breadth first, so the limits cut only what is far from every route.
 */
export class SchemaBuilder {
  /** For each object type, the position at which its definition starts. */
  private readonly definitions = new Map<ts.Type, Position>();
  private readonly names: DefinitionNames;

  constructor(private readonly compiler: Compiler) {
    this.names = new DefinitionNames(compiler);
  }

  /** `gaps` is complete only after `finish()`. */
  addParameter(type: ts.Type, name: string): { schema: TypeSchema; gaps: Gaps } {
    const gaps = new Gaps();
    const budget = { objectsLeft: MAX_OBJECTS_PER_PARAMETER };
    const position = { gaps, path: '', name, depth: 0, openUnions: [], budget };
    return { schema: this.convert(type, position), gaps };
  }

  /** Writes the definitions that the parameters' schemas refer to. */
  finish(): Record<string, TypeSchema> {
    const written: [string, TypeSchema][] = [];
    // Writing one definition can add others, which the loop then visits too.
    for (const [type, start] of this.definitions) {
      written.push([start.name, this.defineObject(type, start)]);
    }
    return Object.fromEntries(written.sort(([a], [b]) => compareText(a, b)));
  }

  private convert(type: ts.Type, position: Position): TypeSchema {
    const { TypeFlags, checker } = this.compiler;
    const { flags } = type;
    if (flags & (TypeFlags.Any | TypeFlags.Unknown)) {
      // A type that the compiler cannot find is an `any` under another name.
      const { intrinsicName } = type as { intrinsicName?: string };
      if (intrinsicName === 'any' || intrinsicName === 'unknown') return ANY_VALUE;
      return noteGap(position, 'its type cannot be resolved. Check its import');
    }
    if (flags & (TypeFlags.Union | TypeFlags.Literal | TypeFlags.Null))
      return this.convertUnion(type, position);
    if (flags & TypeFlags.TemplateLiteral)
      return { type: 'string', format: checker.typeToString(type) };
    if (flags & TypeFlags.StringLike) return { type: 'string' };
    if (flags & TypeFlags.NumberLike) return { type: 'number' };
    if (flags & TypeFlags.BigIntLike) return { type: 'integer' };
    if (flags & TypeFlags.NonPrimitive) return ANY_OBJECT;
    if (flags & TypeFlags.Instantiable)
      return noteGap(position, 'its type depends on a type parameter');
    if (isList(type, this.compiler)) return this.convertList(type, position);

    const branded = flags & TypeFlags.Intersection && findBrandedType(type, this.compiler);
    if (branded) return this.convert(branded, position);
    const isObject = flags & (TypeFlags.Object | TypeFlags.Intersection);
    return isObject ? this.convertObject(type, position) : ANY_VALUE;
  }

  private convertUnion(type: ts.Type, position: Position): TypeSchema {
    const { compiler } = this;
    const members = splitUnion(type, compiler);
    const nullable = members.some(({ flags }) => flags & compiler.TypeFlags.Null) || undefined;
    // Only objects have definitions to refer to. `type Sum = number | [Sum, Sum]` must stop here.
    if (position.openUnions.includes(type) || isAnyJson(members, compiler)) return { nullable };

    const inside = { ...position, openUnions: [...position.openUnions, type] };
    const others = selectSendable(members, compiler).filter(
      ({ flags }) => !(flags & compiler.TypeFlags.Literal),
    );
    const schemas = [
      ...convertLiterals(members, compiler),
      ...sortMembers(others, compiler).map((one) => this.convert(one, inside)),
    ];
    const distinct = [...new Map(schemas.map((one) => [JSON.stringify(one), one])).values()];
    return distinct.length > 1 ? { anyOf: distinct, nullable } : { ...distinct[0], nullable };
  }

  private convertList(type: ts.Type, position: Position): TypeSchema {
    if (position.depth > MAX_DEPTH) return { type: 'array' };
    const inside = { ...position, path: `${position.path}[]`, depth: position.depth + 0.5 };
    if (isFixedTuple(type, this.compiler)) {
      const elements = this.compiler.checker.getTypeArguments(type as ts.TypeReference);
      return { type: 'array', prefixItems: elements.map((one) => this.convert(one, inside)) };
    }
    const element = findElementType(type, this.compiler);
    return { type: 'array', items: element ? this.convert(element, inside) : ANY_VALUE };
  }

  private convertObject(type: ts.Type, position: Position): TypeSchema {
    const value = findValueSchema(type, this.compiler);
    if (value) return value;
    const builtIn = findBuiltInName(type, this.compiler);
    if (builtIn === 'Object') return ANY_VALUE;
    return builtIn ? noteGap(position, `JSON has no ${builtIn}`) : this.referTo(type, position);
  }

  /** Gives a reference to the type's definition, which `finish()` writes. */
  private referTo(type: ts.Type, position: Position): TypeSchema {
    let start = this.definitions.get(type);
    if (!start) {
      if (position.depth >= MAX_DEPTH || --position.budget.objectsLeft < 0) return ANY_OBJECT;
      const name = this.names.choose(type, position.name);
      start = { ...position, gaps: new Gaps(), path: '', name, openUnions: [] };
      this.definitions.set(type, start);
    }
    position.gaps.include(position.path, start.gaps);
    return { $ref: `#/definitions/${start.name}` };
  }

  private defineObject(type: ts.Type, position: Position): TypeSchema {
    const { compiler } = this;
    const inside = (key: string): Position => ({
      ...position,
      path: key,
      name: `${position.name}.${key}`,
      depth: position.depth + 1,
    });
    const found = findDataProperties(type, compiler);
    const properties = found.map(({ name, type: own, isTransformed, declaration }) => {
      const description = declaration && readDocComment(declaration);
      const schema = this.convert(own, inside(name));
      // `@Transform()` often makes its object from JSON text or an id, so any value may be sent.
      return [name, { ...(isTransformed && schema.$ref ? ANY_VALUE : schema), description }];
    });
    const required = found.filter(({ isOptional }) => !isOptional).map(({ name }) => name);

    const { StringLike, NumberLike, Intersection } = compiler.TypeFlags;
    const indexed = compiler.getIndexType(type, StringLike | NumberLike | Intersection);
    let rest = indexed && this.convert(indexed, inside('*'));
    const base = findUnresolvedBase(type, found, compiler);
    if (base)
      rest = noteGap(position, `it extends ${base}, which cannot be resolved. Check its import`);
    return {
      type: 'object',
      properties: Object.fromEntries(properties),
      required: required.length > 0 ? required : undefined,
      // To TypeScript, `{}` is any value, and not an object that must be empty.
      additionalProperties: rest ?? (found.length === 0 ? ANY_VALUE : undefined),
    };
  }
}

function noteGap({ gaps, path }: Position, reason: string): TypeSchema {
  gaps.add(path, reason);
  return ANY_VALUE;
}
