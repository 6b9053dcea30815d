// A scripted agent on the official client, which counts what a model would read, write and ask.
import assert from 'node:assert/strict';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { TOKENS } from '../app/workload.js';

/** A host shows the model either the blocks or the structured content. The longer one counts. */
function countCharacters({ content, structuredContent }) {
  const blocks = content.map((block) => block.text ?? JSON.stringify(block)).join('');
  return Math.max(blocks.length, JSON.stringify(structuredContent)?.length ?? 0);
}

export async function connectAgent({ port }) {
  const origin = `http://127.0.0.1:${port}`;
  const cost = { calls: 0, approvals: 0, read: 0, written: 0 };
  const client = new Client(
    { name: 'bench', version: '1.0.0' },
    { versionNegotiation: { mode: 'auto' }, capabilities: { elicitation: { form: {} } } },
  );
  client.setRequestHandler('elicitation/create', ({ params }) => {
    cost.approvals++;
    const fields = Object.keys(params.requestedSchema.properties);
    return { action: 'accept', content: Object.fromEntries(fields.map((key) => [key, true])) };
  });
  const requestInit = { headers: { authorization: TOKENS.admin } };
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', origin), { requestInit }));

  async function tryCall(name, args = {}) {
    const result = await client.callTool({ name, arguments: args });
    cost.calls++;
    cost.written += name.length + JSON.stringify(args).length;
    cost.read += countCharacters(result);
    return result;
  }

  return {
    cost,
    tryCall,
    async call(name, args) {
      const result = await tryCall(name, args);
      assert.ok(!result.isError, `${name} failed: ${JSON.stringify(result).slice(0, 500)}`);
      return result;
    },
    async listTools() {
      const result = await client.listTools();
      cost.read += JSON.stringify(result).length;
      return result.tools;
    },
    /** Plain HTTP to the app, which costs the model nothing. */
    async fetch(address) {
      const url = new URL(address, origin);
      assert.equal(url.origin, origin);
      const response = await fetch(url);
      assert.equal(response.status, 200);
      return response;
    },
    close: () => client.close(),
  };
}
