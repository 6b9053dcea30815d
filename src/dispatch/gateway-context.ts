import type { IncomingMessage } from 'node:http';

/** What `serverless-http` puts on a request. A gateway's authorizer leaves its claims in both. */
interface GatewayContext {
  readonly requestContext?: unknown;
  readonly apiGateway?: unknown;
}

/** Gives a route's request what the gateway said about the MCP request, and so about its caller. */
export function copyGatewayContext(from: object | undefined, to: IncomingMessage): void {
  const { requestContext, apiGateway } = (from ?? {}) as GatewayContext;
  // Without `apiGateway`, a `requestContext` is the app's own, and belongs to that one request.
  if (apiGateway) Object.assign(to, { requestContext, apiGateway });
}
