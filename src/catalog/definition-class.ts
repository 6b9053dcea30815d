import { Body, Param, type Type } from '@nestjs/common';
import type { FunctionDefinition } from '../decorators/definitions.js';
import { McpCtx } from '../decorators/mcp-ctx.decorator.js';
import type { McpContext } from '../interfaces/context.interface.js';
import { decorateParameters } from '../nest/handler-parameters.js';
import type { Resolver } from '../nest/providers.js';

export const DEFINITION_METHOD = 'execute';

/** Wraps a function definition in a class, because Nest's guards and interceptors expect one. */
export function classFor({ kind, options, run }: FunctionDefinition): Type {
  class Definition {
    constructor(private readonly dependencies: readonly Resolver[]) {}

    async [DEFINITION_METHOD](input: unknown, context: McpContext): Promise<unknown> {
      const injected = await Promise.all(
        this.dependencies.map(async (get) => get(context.request)),
      );
      if (kind === 'resource') return run({ ...(input as object) }, context, ...injected);
      return run('input' in options && options.input ? input : undefined, context, ...injected);
    }
  }
  const takeInput = kind === 'resource' ? Param() : Body();
  decorateParameters(Definition, DEFINITION_METHOD, [takeInput, McpCtx()]);
  return Object.defineProperty(Definition, 'name', { value: options.name });
}
