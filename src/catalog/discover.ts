import type { Type } from '@nestjs/common';
import type { ModulesContainer } from '@nestjs/core';
import type { BootProblem } from '../common/configuration.error.js';
import { omitUndefined } from '../common/objects.js';
import { readDeclarations, type Declaration } from '../decorators/declaration.js';
import type { FunctionDefinition, RouteDefinition } from '../decorators/definitions.js';
import type { EntryKind } from '../interfaces/entry-options.interface.js';
import { listControllers, listProviderClasses } from '../nest/container.js';
import type { Route } from '../nest/routes.js';
import { DEFAULT_SERVER, serverProblem, type Settings } from '../options/settings.js';
import type { Owner } from './catalog.interface.js';
import { classFor, DEFINITION_METHOD } from './definition-class.js';

/**
 * A method or definition that a server is to expose. `owner` is absent if no module has its class.
 */
export interface Candidate extends Declaration {
  readonly type: Type;
  readonly owner: Owner | undefined;
  readonly label: string;
  /** Chosen by `routeTool()`, so it must be a route. */
  readonly mustBeRoute?: boolean;
  /** If its controller is mounted at several paths, expose only this one. */
  readonly route?: Route;
}

const MAKERS = { tool: 'defineTool', resource: 'defineResource', prompt: 'definePrompt' };
export const ENTRY_KINDS = ['tool', 'resource', 'prompt'] as const;

export const cannotExpose = (
  { label, kind }: Pick<Candidate, 'label' | 'kind'>,
  clause: string,
): BootProblem => ({
  code: 'entry',
  message: `Cannot expose ${label} as an MCP ${kind}: ${clause}`,
});

export const listServerIds = ({ options }: Declaration): readonly string[] =>
  [options.server ?? DEFAULT_SERVER].flat();

export const isToolForMethod = (one: Candidate, type: Type, methodName: string): boolean =>
  one.kind === 'tool' && one.type === type && one.methodName === methodName;

/** The app's controllers and providers, and their decorated methods. */
export class Discovery {
  readonly decorated: Candidate[];
  private readonly owners = new Map<Type, Owner>();

  constructor(modules: ModulesContainer) {
    for (const type of listControllers(modules)) this.owners.set(type, { kind: 'controller' });
    for (const [type, provider] of listProviderClasses(modules)) {
      if (!this.owners.has(type)) this.owners.set(type, { kind: 'provider', provider });
    }
    this.decorated = [...this.owners.keys()].flatMap((type) => this.listDecorated(type));
  }

  /**
   * Lists what one server exposes: the discovered methods that belong to it, and its listed items.
   */
  candidatesFor(settings: Settings, problems: BootProblem[]): Candidate[] {
    const belongs = (one: Candidate): boolean => listServerIds(one).includes(settings.id);
    const candidates = settings.discover ? this.decorated.filter(belongs) : [];
    const definitions: (RouteDefinition | FunctionDefinition)[] = [];

    for (const kind of ENTRY_KINDS) {
      for (const item of new Set<object>(settings[`${kind}s`])) {
        if (typeof item !== 'function') {
          if (!('rule' in item)) definitions.push(item as RouteDefinition);
          continue;
        }
        const methods = this.listDecorated(item as Type).filter(
          (one) => one.kind === kind && (one.options.server === undefined || belongs(one)),
        );
        if (methods.length === 0) problems.push(emptyClass(settings.id, kind, item.name));
        candidates.push(
          ...methods.filter((one) => !(settings.discover && one.owner && belongs(one))),
        );
      }
    }

    for (const definition of definitions) {
      const candidate =
        'run' in definition
          ? fromFunctionDefinition(definition)
          : this.fromRouteDefinition(definition, candidates, settings.id);
      if (
        definition.options.server !== undefined &&
        !listServerIds({ ...candidate, ...definition }).includes(settings.id)
      ) {
        problems.push(
          cannotExpose(
            candidate,
            `it is listed by the server "${settings.id}" but names another. Remove \`server\`.`,
          ),
        );
      }
      candidates.push(candidate);
    }
    return candidates;
  }

  /** The `@McpTool()` on a method: the one for this server, if there are several. */
  findDecorator(type: Type, methodName: string, server: string): Candidate | undefined {
    const all = this.decorated.filter((one) => isToolForMethod(one, type, methodName));
    return all.find((one) => listServerIds(one).includes(server)) ?? all[0];
  }

  private listDecorated(type: Type): Candidate[] {
    return readDeclarations(type).map((one) => this.candidate(type, one));
  }

  private candidate(type: Type, declaration: Declaration): Candidate {
    const label = `${type?.name}.${declaration.methodName}`;
    return { type, label, owner: this.owners.get(type), ...declaration };
  }

  /**
   * A `routeTool()` replaces the same method's decorator, and overrides that decorator's options.
   */
  private fromRouteDefinition(
    definition: RouteDefinition,
    candidates: Candidate[],
    server: string,
  ): Candidate {
    const { type, methodName } = definition;
    const decorator = this.findDecorator(type, methodName, server);
    const index = candidates.findIndex(
      (one) => isToolForMethod(one, type, methodName) && !one.mustBeRoute,
    );
    if (index >= 0) candidates.splice(index, 1);
    const options = { ...decorator?.options, ...omitUndefined(definition.options) };
    return { ...this.candidate(type, { kind: 'tool', methodName, options }), mustBeRoute: true };
  }
}

function fromFunctionDefinition(definition: FunctionDefinition): Candidate {
  const { kind, options, inject } = definition;
  return {
    kind,
    // A definition has no method to take a name from.
    options: { ...options, name: options.name ?? '' },
    type: classFor(definition),
    methodName: DEFINITION_METHOD,
    owner: { kind: 'definition', inject },
    label: `${MAKERS[kind]}(${JSON.stringify(options.name)})`,
  };
}

function emptyClass(server: string, kind: EntryKind, name: string): BootProblem {
  const decorator = `@Mcp${kind[0]!.toUpperCase()}${kind.slice(1)}()`;
  return serverProblem(
    server,
    'empty-class',
    `\`${kind}s\` lists ${name}, which has no ${decorator} method for this server. Decorate one, or remove it from the list.`,
  );
}
