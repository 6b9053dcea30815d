import assert from 'node:assert/strict';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { NestFactory } from '@nestjs/core';
import { McpClientModule } from 'nestjs-mcp-controllers/client';
import { createRedisStore } from 'nestjs-mcp-controllers/redis';
import { AppModule } from './app.module.js';

async function main() {
  assert.equal(typeof McpClientModule, 'function');
  assert.equal(typeof createRedisStore, 'function');

  const app = await NestFactory.create(AppModule, { logger: ['error', 'warn'] });
  await app.listen(0, '127.0.0.1');
  const url = new URL('/mcp', await app.getUrl());
  assert.equal((await fetch(url, { method: 'POST' })).status, 401);

  const client = new Client({ name: 'install-check', version: '1.0.0' });
  const requestInit = { headers: { authorization: 'Bearer key' } };
  await client.connect(new StreamableHTTPClientTransport(url, { requestInit }));
  const { tools } = await client.listTools();
  assert.deepEqual(tools[0]?.inputSchema.properties, { name: { type: 'string', minLength: 2 } });

  const greet = (name: string) => client.callTool({ name: 'greet', arguments: { name } });
  assert.deepEqual((await greet('Ada')).structuredContent, { result: { greeting: 'Hello, Ada' } });
  assert.equal((await greet('A')).isError, true);
  const script = await client.callTool({
    name: 'run_script',
    arguments: { script: 'return 6 * 7' },
  });
  assert.deepEqual(script.structuredContent, { result: 42 });
  await client.close();
  await app.close();
}

void main();
