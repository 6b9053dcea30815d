import { express, fastify } from '../support/adapters.js';
import { startApp } from '../support/app.js';

export const platforms = [
  { name: 'express', adapter: express },
  {
    name: 'express with its extended parser',
    adapter: express,
    setup: (app: any) => app.set('query parser', 'extended'),
  },
  { name: 'fastify', adapter: fastify },
];

export async function start(spec: Parameters<typeof startApp>[0]) {
  const server = await startApp(spec);
  const client = await server.connect();
  const { tools } = await client.listTools();
  return {
    ...server,
    call: (name: string, args: any): Promise<any> => client.callTool({ name, arguments: args }),
    argumentsOf: (name: string) =>
      Object.keys(tools.find((tool) => tool.name === name)!.inputSchema.properties ?? {}),
  };
}
