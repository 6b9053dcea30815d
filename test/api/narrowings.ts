// Finds what one API report has lost or narrowed since another. Assignability alone would miss a
// dropped optional property and a narrowed parameter of a method, so the types are walked.
import { join } from 'node:path';
import ts from 'typescript';

/** `in`: a program gives such values to the library. `out`: it gets them. */
type Flow = 'in' | 'out';
const FLOWS: Flow[] = ['in', 'out'];
const reverse = (flow: Flow): Flow => (flow === 'in' ? 'out' : 'in');

const isOptional = (symbol: ts.Symbol) => !!(symbol.flags & ts.SymbolFlags.Optional);
const isGeneric = (type: ts.Type) => !!(type.flags & ts.TypeFlags.Instantiable);
const isObject = (type: ts.Type): boolean =>
  type.isIntersection() ? type.types.every(isObject) : !!(type.flags & ts.TypeFlags.Object);
const membersOf = (type: ts.Type) => (type.isUnion() ? type.types : [type]);

class Comparison {
  private readonly known = { in: new Map(), out: new Map() };

  constructor(private readonly checker: ts.TypeChecker) {}

  /** The ways in which this type, or an instance of it, has flowed so far. Both, if in neither. */
  flowsOf(was: ts.Type): Flow[] {
    const isIt = (seen: ts.TypeReference) => membersOf(was).includes(seen) || seen.target === was;
    const flows = FLOWS.filter((flow) => [...this.known[flow].keys()].some(isIt));
    return flows.length > 0 ? flows : FLOWS;
  }

  /** Each problem starts with its path below these types. */
  types(was: ts.Type, is: ts.Type, flow: Flow): string[] {
    if (was === is) return [];
    const results = this.known[flow].get(was) ?? new Map<ts.Type, string[]>();
    this.known[flow].set(was, results);
    // A type that holds itself is taken to fit while it is being compared.
    if (!results.has(is)) results.set(is, []).set(is, this.compare(was, is, flow));
    return results.get(is);
  }

  private compare(was: ts.Type, is: ts.Type, flow: Flow): string[] {
    const { checker } = this;
    const [given, taken] = flow === 'in' ? [was, is] : [is, was];
    const changed = [`: was ${checker.typeToString(was)}, is ${checker.typeToString(is)}`];

    if (was.isUnion() || is.isUnion()) {
      return membersOf(given).flatMap((one) => {
        const tries = membersOf(taken).map((other) =>
          flow === 'in' ? this.types(one, other, flow) : this.types(other, one, flow),
        );
        if (tries.some((problems) => problems.length === 0)) return [];
        return tries.find((problems) => !problems[0]!.startsWith(':')) ?? changed;
      });
    }
    // What these infer is checked by the released program's types.ts.
    if (isGeneric(was) && isGeneric(is)) return [];
    if (was.isIntersection() && is.isIntersection() && !isObject(was)) {
      return was.types.flatMap((one, at) => this.types(one, is.types[at] ?? is, flow));
    }
    if (!isObject(was) || !isObject(is)) {
      return checker.isTypeAssignableTo(given, taken) ? [] : changed;
    }

    const [wasOf, isOf] = [was as ts.TypeReference, is as ts.TypeReference];
    const areLists = checker.isArrayType(was) && checker.isArrayType(is);
    if (areLists && given.symbol.name === 'ReadonlyArray' && taken.symbol.name === 'Array') {
      return changed;
    }
    if (areLists || (wasOf.target && wasOf.target === isOf.target)) {
      const others = checker.getTypeArguments(isOf);
      return checker
        .getTypeArguments(wasOf)
        .flatMap((one, at) => this.types(one, others[at]!, flow));
    }
    if (checker.isArrayLikeType(was) !== checker.isArrayLikeType(is)) return changed;
    return [
      ...this.properties(was, is, flow),
      ...checker.getIndexInfosOfType(was).flatMap(({ keyType, type }) => {
        const other = checker.getIndexInfosOfType(is).find((one) => one.keyType === keyType);
        return other ? this.types(type, other.type, flow) : changed;
      }),
      ...this.overloads(was.getCallSignatures(), is.getCallSignatures(), flow),
      ...this.overloads(was.getConstructSignatures(), is.getConstructSignatures(), flow),
    ];
  }

  private properties(was: ts.Type, is: ts.Type, flow: Flow): string[] {
    const byName = (type: ts.Type) => new Map(type.getProperties().map((one) => [one.name, one]));
    const [before, now] = [byName(was), byName(is)];
    const problems = [...before].flatMap(([name, old]) => {
      const current = now.get(name);
      if (!current) return [`.${name}: is gone`];
      if (flow === 'out' && isOptional(current) && !isOptional(old))
        return [`.${name}: may be absent`];
      const [wasType, isType] = [old, current].map((one) => this.checker.getTypeOfSymbol(one));
      return this.types(wasType!, isType!, flow).map((problem) => `.${name}${problem}`);
    });
    const demanded = [...now].filter(
      ([name, one]) =>
        flow === 'in' && !isOptional(one) && (!before.has(name) || isOptional(before.get(name)!)),
    );
    return [...problems, ...demanded.map(([name]) => `.${name}: is now required`)];
  }

  private overloads(was: readonly ts.Signature[], is: readonly ts.Signature[], flow: Flow) {
    return was.flatMap((old) => {
      const tries = is.map((current) => this.signatures(old, current, flow));
      return tries.some((problems) => problems.length === 0) ? [] : (tries[0] ?? ['(): is gone']);
    });
  }

  private signatures(was: ts.Signature, is: ts.Signature, flow: Flow): string[] {
    const { checker } = this;
    const at = (place: string, problems: string[]) => problems.map((one) => place + one);
    const required = ({ parameters }: ts.Signature) =>
      parameters.filter(({ valueDeclaration }) => {
        const { questionToken, dotDotDotToken } = valueDeclaration as ts.ParameterDeclaration;
        return !questionToken && !dotDotDotToken;
      }).length;
    const constraintOf = (type?: ts.Type) => type?.getConstraint() ?? checker.getUnknownType();

    return [
      ...(flow === 'out' && required(is) > required(was) ? ['(): needs more arguments'] : []),
      ...was.parameters.flatMap((old, index) => {
        const current = is.parameters[index];
        if (!current) return [`(${old.name}): is gone`];
        const [wasType, isType] = [old, current].map((one) => checker.getTypeOfSymbol(one));
        return at(`(${old.name})`, this.types(wasType!, isType!, reverse(flow)));
      }),
      ...(was.typeParameters ?? []).flatMap((old, index) =>
        at(
          `<${old.symbol.name}>`,
          this.types(constraintOf(old), constraintOf(is.typeParameters?.[index]), reverse(flow)),
        ),
      ),
      ...at('()', this.types(was.getReturnType(), is.getReturnType(), flow)),
    ];
  }
}

const parsed = new Map<string, ts.SourceFile | undefined>();

function compile(reports: string[]) {
  const files = reports.map((_, index) => join(__dirname, `report-${index}.d.ts`));
  const options = {
    strict: true,
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ES2023,
    types: ['node'],
  };
  const host = ts.createCompilerHost(options);
  const read = host.getSourceFile.bind(host);
  host.getSourceFile = (file, version) => {
    const code = reports[files.indexOf(file)]?.split(/^```.*$/m)[1];
    // Without the last line, a declaration file exports all that it declares.
    if (code) return ts.createSourceFile(file, `${code}\nexport {};`, version, true);
    if (!parsed.has(file)) parsed.set(file, read(file, version));
    return parsed.get(file);
  };
  const program = ts.createProgram(files, options, host);
  const checker = program.getTypeChecker();
  const exportsOf = (file: string) =>
    checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)!)!);
  return { checker, exports: files.map(exportsOf) };
}

/** For each of the `later` reports, what a program written against `released` can no longer do. */
export function narrowings(released: string, ...later: string[]): string[][] {
  const { checker, exports } = compile([released, ...later]);
  const [before, ...others] = exports;
  const isValue = (symbol: ts.Symbol) => !!(symbol.flags & ts.SymbolFlags.Value);
  const typeOf = (symbol: ts.Symbol) =>
    isValue(symbol) ? checker.getTypeOfSymbol(symbol) : checker.getDeclaredTypeOfSymbol(symbol);

  return others.map((now) => {
    const comparison = new Comparison(checker);
    // Values go first, and show which way each type flows.
    return [...before!.filter(isValue), ...before!.filter((one) => !isValue(one))].flatMap(
      (old) => {
        const current = now.find(({ name }) => name === old.name);
        if (!current || (isValue(old) && !isValue(current))) return [`${old.name}: is gone`];
        const flows: Flow[] = isValue(old) ? ['out'] : comparison.flowsOf(typeOf(old));
        return flows
          .flatMap((flow) => comparison.types(typeOf(old), typeOf(current), flow))
          .map((problem) => old.name + problem);
      },
    );
  });
}
