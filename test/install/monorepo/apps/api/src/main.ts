import assert from 'node:assert/strict';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { NestFactory } from '@nestjs/core';
import { AppModule } from './app.module';

const closed = (properties: object, ...required: string[]) => ({
  type: 'object',
  properties,
  ...(required.length > 0 && { required }),
  additionalProperties: false,
});

async function main() {
  const app = await NestFactory.create(AppModule, { logger: ['error', 'warn'] });
  await app.listen(0, '127.0.0.1');
  console.log('The app started.');
  const client = new Client({ name: 'install-check', version: '1.0.0' });
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', await app.getUrl())));

  const { tools } = await client.listTools();
  const name = { type: 'string', description: 'As on a passport.' };
  assert.deepEqual(Object.fromEntries(tools.map((tool) => [tool.description, tool.inputSchema])), {
    'GET /users': closed({ role: { type: 'string', enum: ['admin', 'member'] } }),
    'POST /users': closed({ name, address: closed({ city: { type: 'string' } }, 'city') }, 'name'),
    'POST /billing/users': closed({ iban: { type: 'string' } }, 'iban'),
  });

  const create = tools.find(({ description }) => description === 'POST /users')!.name;
  const guessed = await client.callTool({ name: create, arguments: { fullName: 'Ada' } });
  assert.equal(guessed.isError, true);
  assert.match(JSON.stringify(guessed.content), /fullName.*Valid arguments: name, address/);
  const created = await client.callTool({ name: create, arguments: { name: 'Ada' } });
  assert.deepEqual(created.structuredContent, { result: { name: 'Ada' } });
  await client.close();
  await app.close();
}

void main();
