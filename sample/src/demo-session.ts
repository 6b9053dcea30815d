// Starts the tracker for a demo, and signs its users in through the official MCP client.
import assert from 'node:assert/strict';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { SEED_PASSWORD } from './database/seed.js';
import { freePort } from './free-port.js';

process.env.PORT = await freePort();
const { createApp } = await import('./create-app.js');
const app = await createApp({ logger: ['fatal', 'error', 'warn'] });
await app.listen(process.env.PORT, '127.0.0.1');
const origin = await app.getUrl();
const clients: Client[] = [];

export function show(step: string, outcome: unknown): void {
  console.log(`\n${step}\n  ${typeof outcome === 'string' ? outcome : JSON.stringify(outcome)}`);
}

export async function signIn(email: string) {
  const login = await fetch(`${origin}/auth/login`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ email, password: SEED_PASSWORD }),
  });
  assert.equal(login.status, 200);
  const headers = { authorization: `Bearer ${((await login.json()) as { token: string }).token}` };

  const mcp = new Client(
    { name: 'demo', version: '1.0.0' },
    { capabilities: { elicitation: {} }, versionNegotiation: { mode: 'auto' } },
  );
  clients.push(mcp);
  await mcp.connect(
    new StreamableHTTPClientTransport(new URL('/mcp', origin), { requestInit: { headers } }),
  );
  return {
    mcp,
    rest: (path: string) => fetch(origin + path, { headers }),
    toolNames: async () => (await mcp.listTools()).tools.map(({ name }) => name),
    async result<Result>(name: string, args = {}): Promise<Result> {
      const { isError, content, structuredContent } = await mcp.callTool({ name, arguments: args });
      assert.ok(!isError, JSON.stringify(content));
      return (structuredContent as { result: Result }).result;
    },
    async error(name: string, args = {}): Promise<{ status: number; message: string }> {
      const { isError, content } = await mcp.callTool({ name, arguments: args });
      assert.ok(isError && content[0].type === 'text', `${name} should have failed.`);
      const { status, message } = JSON.parse(content[0].text).error;
      return { status, message };
    },
  };
}

export async function close(): Promise<void> {
  await Promise.all(clients.map((client) => client.close()));
  await app.close();
}
