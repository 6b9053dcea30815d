import { HttpException } from '@nestjs/common';
import type { Catalog } from '../catalog/catalog.interface.js';
import { logError } from '../common/log-error.js';
import type { McpRequest, McpTransport } from '../interfaces/request.interface.js';
import type { Resolver } from '../nest/providers.js';
import type { Settings } from '../options/settings.js';
import type { McpAuthorizer } from './authorizer.js';
import { ANONYMOUS, Grant } from './grant.js';
import { AuthorizationUnavailableError } from './ready-made.js';

/** The tool, resource or prompt that one message asks for. It is untrusted, and may not exist. */
export interface Named {
  readonly tool?: string;
  readonly resource?: string;
  readonly prompt?: string;
}

export type Denial = 401 | 403 | 500 | 503;

export type Authorize = (
  from: {
    readonly request: McpRequest;
    readonly response: unknown;
    readonly transport: McpTransport;
  },
  named: Named,
) => Promise<Grant | Denial> | Grant;

/** Wraps a server's authorizer. Any error in it denies the request, with a fitting HTTP status. */
export function createAuthorize(
  { id, name, version, path }: Settings,
  catalog: Catalog,
  authorizerFor: Resolver<McpAuthorizer> | undefined,
): Authorize {
  if (!authorizerFor) {
    const everyone = new Grant({ subject: ANONYMOUS }, catalog);
    return () => everyone;
  }
  const server = Object.freeze({ name, version, path });
  const { infos } = catalog;

  return async ({ request, response, transport }, named) => {
    try {
      const authorizer = await authorizerFor(request);
      const context = { request, response, transport, server, ...infos, ...named };
      const decision = await authorizer.authorize(context);
      return decision === false ? 401 : new Grant(decision, catalog);
    } catch (error) {
      const status = error instanceof HttpException ? error.getStatus() : undefined;
      if (status === 401 || status === 403) return status;
      logError(`The authorizer of the MCP server "${id}" failed`, error);
      return error instanceof AuthorizationUnavailableError ? 503 : 500;
    }
  };
}
