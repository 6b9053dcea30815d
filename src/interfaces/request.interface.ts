import type { IncomingHttpHeaders } from 'node:http';

/** What the request objects of Express, Fastify and `@nestjs/platform-node` share. */
export interface McpRequest {
  readonly headers: IncomingHttpHeaders;
  readonly method: string;
  readonly url: string;
  readonly ip?: string | undefined;
  readonly user?: unknown;
}

export type McpTransport = 'http' | 'stdio';
