import { createLoad, sendChecked } from './load.js';
import { listRequest } from './requests.js';
import { startServer } from './server-process.js';

/** REST load on a server that has served MCP, since that can switch on hooks or change JIT state. */
export async function startRestTraffic(spec, app, options) {
  const server = await startServer(options, { ...spec, app, samples: undefined });
  if (app !== 'rest') {
    const mcp = { ...spec, era: 'modern' };
    await sendChecked(server, listRequest(mcp, 0));
    await (await createLoad(server, mcp)).run({ requests: 300, ms: Infinity });
  }
  return { server, load: await createLoad(server, spec) };
}
