/* oxlint-disable no-restricted-properties -- The metadata keys here are our own. */
import { createParamDecorator, type ExecutionContext, type Type } from '@nestjs/common';
import { readDispatchMark } from '../common/dispatch-mark.js';
import type { McpCall, McpContext } from '../interfaces/context.interface.js';
import type { McpRequest } from '../interfaces/request.interface.js';

const USES_CONTEXT = 'nestjs-mcp-controllers:uses-context';

/** @internal */
export interface ContextSource {
  contextFor(request: McpRequest, call: McpCall): McpContext;
}

const injectContext = createParamDecorator((_: unknown, host: ExecutionContext) => {
  const request = host.switchToHttp().getRequest();
  if (host.getType() !== 'http') return undefined;
  const dispatch = readDispatchMark<{ call: McpCall; client?: ContextSource }>(request);
  return dispatch?.client?.contextFor(request, dispatch.call);
});

/** Injects the `McpContext`, or `undefined` on a plain HTTP call. */
export function McpCtx(): ParameterDecorator {
  return (prototype, methodName, index) => {
    Reflect.defineMetadata(USES_CONTEXT, true, prototype, methodName!);
    injectContext()(prototype, methodName, index);
  };
}

export function usesContext(type: Type, methodName: string): boolean {
  return Reflect.hasMetadata(USES_CONTEXT, type.prototype, methodName);
}
