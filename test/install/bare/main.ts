// Fastify with CORS on, and no Express, Passport or optional peer installed.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { Controller, Get, Module, Param, ParseIntPipe } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { defineTool, McpModule, McpRegistry, McpTool } from 'nestjs-mcp-controllers';

const PAGE = 'https://app.example';

@Controller('squares')
class SquaresController {
  @Get(':n')
  @McpTool({ name: 'square', description: 'Square a number.' })
  square(@Param('n', ParseIntPipe) n: number) {
    return n * n;
  }
}

@Module({
  imports: [
    McpModule.forRoot({
      allowedOrigins: [PAGE],
      scripts: true,
      authorizer: {
        authorize: ({ request }) =>
          request.headers.authorization === 'Bearer key' && { subject: 'ada' },
      },
      tools: [defineTool({ name: 'ping', description: 'Answer.', execute: () => 'pong' })],
    }),
  ],
  controllers: [SquaresController],
})
class AppModule {}

async function main() {
  const app = await NestFactory.create(AppModule, new FastifyAdapter(), {
    logger: ['error', 'warn'],
  });
  app.enableCors({ origin: PAGE });
  await app.listen(0, '127.0.0.1');
  const url = `${await app.getUrl()}/mcp`;

  async function send(status: number, method: string, headers: object, params?: object) {
    const response = await fetch(url, {
      method,
      headers: {
        origin: PAGE,
        accept: 'application/json, text/event-stream',
        ...(params && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: params && JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
    });
    assert.equal(response.status, status);
    assert.equal(response.headers.get('access-control-allow-origin'), PAGE);
    return response.text();
  }

  const key = { authorization: 'Bearer key' };
  const call = async (params: object) =>
    JSON.parse(await send(200, 'POST', key, params)).result.structuredContent.result;

  await send(204, 'OPTIONS', { 'access-control-request-method': 'POST' });
  await send(401, 'POST', {}, { name: 'ping' });
  assert.equal(await call({ name: 'square', arguments: { n: 7 } }), 49);
  assert.equal(await call({ name: 'ping' }), 'pong');
  const script = "return call('square', { n: 8 })";
  assert.equal(await call({ name: 'run_script', arguments: { script } }), 64);
  writeFileSync('catalog.json', JSON.stringify(app.get(McpRegistry).getTools()));
  await app.close();
}

void main();
