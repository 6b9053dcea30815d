import type { Client } from '@modelcontextprotocol/client';
import { startApp, type AppSpec } from '../support/app.js';

export const rowsUpTo = (count: number) =>
  Array.from({ length: count }, (_, at) => ({ id: at + 1 }));

/** Hosts show one of the two places where a notice stands. */
export const noticeOf = (result: any): string =>
  result.structuredContent?.notice ?? (result.content.length > 1 ? result.content.at(-1).text : '');

/** The built-in tools of a client, with their arguments in short. */
export const jobsOf = (client: Client) => ({
  client,
  read: (name: string, args?: object, more?: object) =>
    client.callTool({ name: 'call_read_tool', arguments: { name, arguments: args, ...more } }),
  all: (name: string, args?: object, more?: object) =>
    client.callTool({
      name: 'call_read_tool',
      arguments: { name, arguments: args, all: true, ...more },
    }),
  write: (name: string, args?: object, more?: object) =>
    client.callTool({ name: 'call_write_tool', arguments: { name, arguments: args, ...more } }),
  script: (script: string, options?: object) =>
    client.callTool({ name: 'run_script', arguments: { script } }, options),
});

export type Jobs = ReturnType<typeof jobsOf>;

export async function startJobs({ mcp, ...spec }: AppSpec, headers = {}) {
  const site = await startApp({ ...spec, mcp: { search: true, scripts: true, ...mcp } });
  return { ...site, ...jobsOf(await site.connect({ headers })) };
}
