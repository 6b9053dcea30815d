import type { ElicitRequest, ElicitResult } from '@modelcontextprotocol/client';
import type { INestApplication } from '@nestjs/common';
import { createMcpClient } from '../client/create-mcp-client.js';
import type { McpClient } from '../client/mcp-client.interface.js';
import { callback, checkOptions, object, oneOf, text } from '../options/check-options.js';
import { reachApp, refuse, type AppUnderTest } from './app-under-test.js';

export interface McpTestClientOptions {
  /** The caller's credentials, and any other header. Sent with every request. */
  headers?: Record<string, string>;
  /** The server's `id`. @default 'default' */
  server?: string;
  /** `modern` is revision 2026-07-28, and `legacy` the 2025 ones. @default 'modern' */
  era?: 'modern' | 'legacy';
  /**
   * Answers for the user in `confirm` and `ask()`. Without it, the client declares no elicitation.
   */
  answer?: (question: ElicitRequest['params']) => ElicitResult | Promise<ElicitResult>;
}

export const CLIENT_RULES = {
  headers: object,
  server: text,
  era: oneOf('modern', 'legacy'),
  answer: callback,
};

export function createAppClient(
  { server: { settings }, origin, fetch }: AppUnderTest,
  { headers, era, answer }: McpTestClientOptions,
): McpClient {
  return createMcpClient({
    name: settings.id,
    url: origin + settings.path,
    headers,
    fetch,
    sdkOptions: {
      versionNegotiation: { mode: era === 'legacy' ? 'legacy' : 'auto' },
      capabilities: answer ? { elicitation: { form: {} } } : {},
    },
    setup: (sdk) =>
      answer && sdk.setRequestHandler('elicitation/create', ({ params }) => answer(params)),
  });
}

/**
 * Creates a client for an initialised app's real endpoint, without opening a port. It connects on
 * first use; `close()` it before the app.
 */
export function createMcpTestClient(
  app: INestApplication,
  options: McpTestClientOptions = {},
): McpClient {
  const problems = checkOptions(options, CLIENT_RULES);
  if (problems.length > 0) refuse('createMcpTestClient', problems.join(' '));
  return createAppClient(reachApp('createMcpTestClient', app, options.server), options);
}
