import { McpTool, type McpToolOptions } from 'nestjs-mcp-controllers';
import { findHost } from '../../src/module/server-host.js';
import { errorOf, resultOf, startApp, type AppSpec } from '../support/app.js';

export const withExtendedParser = (app: any) => app.set('query parser', 'extended');

/** An app and a client of it, whose user approves every question. */
export async function startTools(spec: AppSpec, headers = {}) {
  const server = await startApp(spec);
  const client = await server.connect({ headers, capabilities: { elicitation: {} } });
  const questions: string[] = [];
  client.setRequestHandler('elicitation/create', ({ params }) => {
    questions.push(params.message);
    return { action: 'accept', content: {} };
  });
  const { tools } = await client.listTools();
  const call = (name: string, args: any): Promise<any> =>
    client.callTool({ name, arguments: args });

  return {
    ...server,
    call,
    questions,
    schemaOf: (name: string): any => tools.find((tool) => tool.name === name)!.inputSchema,
    warningsOf: (name: string) =>
      findHost(server.app)!.endpoints[0].server.catalog.tools.get(name)!.signature.warnings,
    result: async (name: string, args: object) => resultOf(await call(name, args)),
    refusal: async (name: string, args: object) => errorOf(await call(name, args)).message,
    /** The result and its notice. */
    told: async (name: string, args: object) => (await call(name, args)).structuredContent,
  };
}

export type Tools = Awaited<ReturnType<typeof startTools>>;

/** `@McpTool()`, with the method's name for the tool's. */
export const Tool =
  (options: McpToolOptions = {}): MethodDecorator =>
  (target, key, descriptor) =>
    McpTool({ name: String(key), ...options })(target, key, descriptor);
