import type ts from 'typescript';
import type { TypeSchema } from '../../types/types-file.interface.js';
import type { Compiler } from './compiler.js';
import { readDocComment } from './doc-comments.js';
import { findDataProperties, findUnresolvedBase, isFunction } from './object-members.js';

/** A generic type can make new ones without end, and Prisma's inputs reach every related model. */
const MAX_DEPTH = 8;
const MAX_OBJECTS_PER_PARAMETER = 200;

/** Such as `StringFieldUpdateOperationsInput`, or `UserCreatetagsInput` for a list. */
const PRISMA_OPERATION = /(?:FieldUpdateOperations|(?:Create|Update)[a-z]\w*)Input$/;
const BUILT_IN_FILE = /\/lib\.[\w.]+\.d\.ts$|\/@types\/node\//;
const BUILT_IN_SCHEMAS = new Map<string, TypeSchema>([
  ['Date', { type: 'string', format: 'date-time' }],
  ['String', { type: 'string' }],
  ['Number', { type: 'number' }],
  ['Boolean', { type: 'boolean' }],
]);

/** A part of a parameter's type that could not be read. */
export interface Gap {
  /** Such as `address.city`; empty for the parameter itself. */
  readonly path: string;
  readonly reason: string;
}

/** What one parameter or one definition holds, with paths that start there. */
interface Contents {
  readonly gaps: Gap[];
  readonly definitions: { readonly path: string; readonly definition: Definition }[];
}

interface Definition {
  readonly type: ts.Type;
  readonly name: string;
  readonly firstUse: Position;
  readonly contents: Contents;
}

/** Where a type is used. */
interface Position {
  readonly holder: Contents;
  readonly path: string;
  /** For the definition of an object type that has no name. */
  readonly name: string;
  /** Levels of objects below the parameter. A list counts as half. */
  readonly depth: number;
  /** Shared by all positions below one parameter. */
  readonly budget: { objectsLeft: number };
}

/** The gaps in a parameter and in all the definitions that it reaches, the nearest first. */
function collectGaps(root: Contents): Gap[] {
  const join = (outer: string, inner: string): string => [outer, inner].filter(Boolean).join('.');
  const pathsTo = new Map([[root, '']]);
  const gaps: Gap[] = [];
  // The map grows meanwhile.
  for (const [contents, outer] of pathsTo) {
    gaps.push(...contents.gaps.map(({ path, reason }) => ({ path: join(outer, path), reason })));
    for (const { path, definition } of contents.definitions) {
      if (!pathsTo.has(definition.contents)) pathsTo.set(definition.contents, join(outer, path));
    }
  }
  return gaps;
}

const compareText = (a: string, b: string): number => Number(a > b) - Number(a < b);

/**
 * Turns TypeScript types into JSON Schema. An object type becomes a definition that all its uses
 * share. Definitions are written breadth first, so the limits cut only what is far from every route.
 */
export class SchemaBuilder {
  private readonly definitions = new Map<ts.Type, Definition>();
  private readonly takenNames = new Set<string>();

  constructor(private readonly compiler: Compiler) {}

  /** Call `findGaps` only after `finish()`. */
  addParameter(type: ts.Type, name: string): { schema: TypeSchema; findGaps: () => Gap[] } {
    const holder: Contents = { gaps: [], definitions: [] };
    const budget = { objectsLeft: MAX_OBJECTS_PER_PARAMETER };
    const schema = this.convert(type, { holder, path: '', name, depth: 0, budget });
    return { schema, findGaps: () => collectGaps(holder) };
  }

  /** The definitions that the parameters' schemas refer to. */
  finish(): Record<string, TypeSchema> {
    const written: [string, TypeSchema][] = [];
    // The map grows meanwhile.
    for (const { type, name, firstUse, contents } of this.definitions.values()) {
      written.push([
        name,
        this.defineObject(type, { ...firstUse, holder: contents, path: '', name }),
      ]);
    }
    return Object.fromEntries(written.sort(([a], [b]) => compareText(a, b)));
  }

  private convert(type: ts.Type, position: Position): TypeSchema {
    const { TypeFlags } = this.compiler;
    const { flags } = type;
    if (flags & (TypeFlags.Any | TypeFlags.Unknown)) {
      const { intrinsicName } = type as { intrinsicName?: string };
      if (intrinsicName === 'any' || intrinsicName === 'unknown') return {};
      return this.noteGap(position, 'its type cannot be resolved. Check its import');
    }
    if (flags & (TypeFlags.Union | TypeFlags.Literal)) return this.convertUnion(type, position);
    if (flags & TypeFlags.StringLike) return { type: 'string' };
    if (flags & TypeFlags.NumberLike) return { type: 'number' };
    if (flags & TypeFlags.BigIntLike) return { type: 'integer' };
    if (flags & TypeFlags.NonPrimitive) return { type: 'object', additionalProperties: {} };
    if (flags & TypeFlags.Instantiable) {
      return this.noteGap(position, 'its type depends on a type parameter');
    }
    if (flags & TypeFlags.Intersection) {
      // A branded primitive, such as `string & { __brand: 'UserId' }`.
      const members = this.compiler.getMembers(type);
      const inner = members.find((one) => !(one.flags & TypeFlags.Object) || this.isList(one));
      const isBranded = inner && !(inner.flags & TypeFlags.NonPrimitive);
      return isBranded ? this.convert(inner, position) : this.referTo(type, position);
    }
    return flags & TypeFlags.Object ? this.convertObject(type, position) : {};
  }

  private convertUnion(type: ts.Type, position: Position): TypeSchema {
    const { TypeFlags, checker } = this.compiler;
    const all = type.flags & TypeFlags.Union ? this.compiler.getMembers(type) : [type];
    const among = (flags: number): ts.Type[] => all.filter((one) => one.flags & flags);
    const isAnyJson =
      [TypeFlags.String, TypeFlags.Number, TypeFlags.BooleanLiteral].every(
        (flag) => among(flag)[0],
      ) &&
      among(TypeFlags.Object).some(
        (one) => checker.getIndexInfosOfType(one).length > 0 && !this.isList(one),
      );
    if (isAnyJson) return {};

    const nullable = among(TypeFlags.Null).length > 0 || undefined;
    const plainFlags = TypeFlags.StringLike | TypeFlags.NumberLike | TypeFlags.BooleanLike;
    const hasPlainForm = all.some(
      (one) => one.flags & plainFlags || (one.flags & TypeFlags.Object && this.isList(one)),
    );
    const others = all
      .filter(({ flags }) => !(flags & (TypeFlags.Literal | TypeFlags.Null | TypeFlags.VoidLike)))
      .filter((one) => !this.isUnsendable(one) && !(hasPlainForm && this.isPrismaOperation(one)));
    // The compilers order a union's members differently, and the file must not depend on that.
    const sorted =
      others.length > 1
        ? others
            .map((one) => ({ one, key: this.describeForOrder(one) }))
            .sort((a, b) => compareText(a.key, b.key))
            .map(({ one }) => one)
        : others;
    const schemas = [
      ...this.convertLiterals(among(TypeFlags.Literal)),
      ...sorted.map((one) => this.convert(one, position)),
    ];
    const distinct = [...new Map(schemas.map((one) => [JSON.stringify(one), one])).values()];
    if (distinct.length === 0) return {};
    return distinct.length === 1 ? { ...distinct[0], nullable } : { anyOf: distinct, nullable };
  }

  private convertLiterals(literals: readonly ts.Type[]): TypeSchema[] {
    const { TypeFlags, checker } = this.compiler;
    const among = (flag: number): ts.Type[] => literals.filter((one) => one.flags & flag);
    const readValue = (one: ts.Type) => (one as ts.StringLiteralType | ts.NumberLiteralType).value;
    const strings = among(TypeFlags.StringLiteral).map(readValue).map(String).sort(compareText);
    const numbers = among(TypeFlags.NumberLiteral).sort((a, b) => +readValue(a) - +readValue(b));
    const booleans = among(TypeFlags.BooleanLiteral).map(
      (one) => checker.typeToString(one) === 'true',
    );
    // A number says nothing of what it stands for.
    const enumNames = numbers.every(({ flags }) => flags & TypeFlags.EnumLiteral)
      ? numbers.map((one) => one.getSymbol()?.name ?? '')
      : undefined;

    const schemas: TypeSchema[] = [];
    if (strings.length > 0) schemas.push({ enum: strings });
    if (numbers.length > 0) schemas.push({ enum: numbers.map(readValue), enumNames });
    if (booleans.length > 0)
      schemas.push(booleans.length > 1 ? { type: 'boolean' } : { enum: booleans });
    if (among(TypeFlags.BigIntLiteral).length > 0) schemas.push({ type: 'integer' });
    return schemas;
  }

  private convertObject(type: ts.Type, position: Position): TypeSchema {
    const { checker } = this.compiler;
    const inList = { ...position, path: `${position.path}[]`, depth: position.depth + 0.5 };
    if (this.isList(type) && position.depth > MAX_DEPTH) return { type: 'array' };
    if (checker.isTupleType(type)) {
      const elements = checker.getTypeArguments(type as ts.TypeReference);
      return { type: 'array', prefixItems: elements.map((one) => this.convert(one, inList)) };
    }
    if (this.isList(type)) {
      const { NumberLike } = this.compiler.TypeFlags;
      const element = this.findIndexType(type, NumberLike);
      return { type: 'array', items: element ? this.convert(element, inList) : {} };
    }
    const builtIn = this.findBuiltInName(type);
    if (builtIn === 'Object') return {};
    if (builtIn) {
      return BUILT_IN_SCHEMAS.get(builtIn) ?? this.noteGap(position, `JSON has no ${builtIn}`);
    }
    return this.isSentAsText(type) ? { type: 'string' } : this.referTo(type, position);
  }

  private referTo(type: ts.Type, position: Position): TypeSchema {
    let definition = this.definitions.get(type);
    if (!definition) {
      if (position.depth >= MAX_DEPTH || --position.budget.objectsLeft < 0) {
        return { type: 'object', additionalProperties: {} };
      }
      const name = this.chooseName(type, position);
      definition = { type, name, firstUse: position, contents: { gaps: [], definitions: [] } };
      this.definitions.set(type, definition);
    }
    position.holder.definitions.push({ path: position.path, definition });
    return { $ref: `#/definitions/${definition.name}` };
  }

  private defineObject(type: ts.Type, position: Position): TypeSchema {
    const { TypeFlags } = this.compiler;
    const inside = (key: string): Position => ({
      ...position,
      path: key,
      name: `${position.name}.${key}`,
      depth: position.depth + 1,
    });
    const found = findDataProperties(type, this.compiler);
    const properties = found.map(({ name, type: own, isTransformed, declaration }) => {
      const description = declaration && readDocComment(declaration);
      const schema = this.convert(own, inside(name));
      // An object is often made from JSON text or from an id.
      return [name, { ...(isTransformed && schema.$ref ? {} : schema), description }];
    });
    const required = found.filter(({ isOptional }) => !isOptional).map(({ name }) => name);

    const indexed = this.findIndexType(
      type,
      TypeFlags.StringLike | TypeFlags.NumberLike | TypeFlags.Intersection,
    );
    let rest = indexed && this.convert(indexed, inside('*'));
    // A mapped type has no bases of its own, but its properties come from declarations that do.
    const owners = new Set([
      ...this.compiler.getDeclarations(type.getSymbol()),
      ...found.flatMap(({ declaration }) => declaration?.parent ?? []),
    ]);
    const base = [...owners].map((one) => findUnresolvedBase(one, this.compiler)).find(Boolean);
    if (base)
      rest = this.noteGap(
        position,
        `it extends ${base}, which cannot be resolved. Check its import`,
      );
    return {
      type: 'object',
      properties: Object.fromEntries(properties),
      required: required.length > 0 ? required : undefined,
      // To TypeScript, `{}` is any value, and not an object that must be empty.
      additionalProperties: rest ?? (found.length === 0 ? {} : undefined),
    };
  }

  private findIndexType(type: ts.Type, keyFlags: number): ts.Type | undefined {
    const infos = this.compiler.checker.getIndexInfosOfType(type);
    const info = infos.find(({ keyType }) => keyType.flags & keyFlags);
    // Version 7 calls it `valueType`.
    return (info as { valueType?: ts.Type } | undefined)?.valueType ?? info?.type;
  }

  private isList(type: ts.Type): boolean {
    return this.compiler.checker.isArrayLikeType(type);
  }

  /** Such as `Date` or `Map`, but not `Partial<T>`, whose type literal is declared there too. */
  private findBuiltInName(type: ts.Type): string | undefined {
    const symbol = type.getSymbol();
    if (!symbol || symbol.name.startsWith('__')) return undefined;
    const [declaration] = this.compiler.getDeclarations(symbol);
    return BUILT_IN_FILE.test(declaration?.getSourceFile().fileName ?? '')
      ? symbol.name
      : undefined;
  }

  /** Such as `Decimal` and `ObjectId`. */
  private isSentAsText(type: ts.Type): boolean {
    const { checker, SignatureKind, TypeFlags } = this.compiler;
    const toJson = checker.getPropertyOfType(type, 'toJSON');
    const [call] = toJson
      ? checker.getSignaturesOfType(checker.getTypeOfSymbol(toJson), SignatureKind.Call)
      : [];
    return !!call && !!(checker.getReturnTypeOfSignature(call).flags & TypeFlags.String);
  }

  /** A member of a union that only code can give: a function, or an interface that needs a method. */
  private isUnsendable(type: ts.Type): boolean {
    const { checker, SymbolFlags, TypeFlags } = this.compiler;
    if (!(type.flags & TypeFlags.Object) || this.isList(type)) return false;
    // Prisma's filters take a `FieldRef` in place of a value.
    if (isFunction(type, this.compiler) || type.getSymbol()?.name === 'FieldRef') return true;
    const isClass = (type.getSymbol()?.flags ?? 0) & SymbolFlags.Class;
    if (isClass || this.findBuiltInName(type) || this.isSentAsText(type)) return false;
    return checker
      .getPropertiesOfType(type)
      .some(({ flags }) => flags & SymbolFlags.Method && !(flags & SymbolFlags.Optional));
  }

  /**
   * Prisma lets every field be `value` or `{ set: value }`. A schema has one type for each value, so
   * listing both would hide the field's own type and enum. Either form still reaches the handler.
   */
  private isPrismaOperation(type: ts.Type): boolean {
    return (
      PRISMA_OPERATION.test(this.compiler.getAliasName(type) ?? '') &&
      !!this.compiler.checker.getPropertyOfType(type, 'set')
    );
  }

  /** The keys, with the literal values that tell variants apart. */
  private describeForOrder(type: ts.Type, levels = 2): string {
    const { TypeFlags } = this.compiler;
    if (type.flags & TypeFlags.Union) {
      const members = this.compiler.getMembers(type);
      return members
        .map((one) => this.describeForOrder(one, levels))
        .sort(compareText)
        .join('|');
    }
    if (!(type.flags & (TypeFlags.Object | TypeFlags.Intersection))) {
      return this.compiler.checker.typeToString(type);
    }
    const name = this.findOwnName(type) ?? '';
    if (levels <= 1 || this.findBuiltInName(type) === 'Date') return name;
    if (this.isList(type)) {
      const element = this.findIndexType(type, TypeFlags.NumberLike);
      return `[${element ? this.describeForOrder(element, levels - 0.5) : ''}]`;
    }
    const properties = findDataProperties(type, this.compiler).map(
      (one) => `${one.name}:${this.describeForOrder(one.type, 1)}`,
    );
    return `{${name} ${properties.join()}}`;
  }

  private findOwnName(type: ts.Type): string | undefined {
    const name = this.compiler.getAliasName(type) ?? type.getSymbol()?.name;
    return name?.startsWith('__') ? undefined : name;
  }

  private chooseName(type: ts.Type, position: Position): string {
    const own = this.findOwnName(type);
    // `Partial` names many types, and a number after it would change whenever a route is added.
    const isFree =
      own &&
      !this.takenNames.has(own) &&
      !/^(?:Partial|Required|Readonly|Pick|Omit|Record)$/.test(own);
    const base = (isFree ? own : position.name).replace(/[^\p{L}\p{N}_$.]/gu, '_');
    let name = base;
    for (let count = 2; this.takenNames.has(name); count++) name = `${base}${count}`;
    this.takenNames.add(name);
    return name;
  }

  private noteGap({ holder, path }: Position, reason: string): TypeSchema {
    holder.gaps.push({ path, reason });
    return {};
  }
}
