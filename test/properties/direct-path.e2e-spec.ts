import {
  Body,
  Controller,
  Get,
  Header,
  NotFoundException,
  Post,
  Redirect,
  StreamableFile,
} from '@nestjs/common';
import fc from 'fast-check';
import { McpTool } from 'nestjs-mcp-controllers';
import { z } from 'zod';
import { findHost } from '../../src/module/server-host.js';
import { adapters } from '../support/adapters.js';
import { startApp } from '../support/app.js';
import { send } from '../support/raw.js';
import { argumentsOf, requestOf } from './arbitraries.js';

@Controller()
class ShapesController {
  @Post('echo')
  @McpTool({ name: 'echo', description: 'Zoë\u2028😀', meta: { a: 1 } })
  echo(@Body() body: object) {
    return body;
  }
  @Get('typed')
  @McpTool({ name: 'typed', title: 'Typed', output: z.object({ id: z.number() }) })
  typed() {
    return { id: 1 };
  }
  @Get('null') @McpTool({ name: 'null' }) null() {
    return null;
  }
  @Get('text') @McpTool({ name: 'text' }) text() {
    return '"quoted"\n';
  }
  @Get('empty') @McpTool({ name: 'empty' }) empty() {}
  @Get('broken') @McpTool({ name: 'broken' }) @Header('content-type', 'application/json') broken() {
    return '{"a":1}}';
  }
  @Get('image') @McpTool({ name: 'image' }) image() {
    return new StreamableFile(Buffer.from('png'), { type: 'image/png' });
  }
  @Get('file') @McpTool({ name: 'file' }) file() {
    return new StreamableFile(Buffer.from('zip'));
  }
  @Get('moved') @McpTool({ name: 'moved' }) @Redirect('/text') moved() {}
  @Get('missing') @McpTool({ name: 'missing' }) missing() {
    throw new NotFoundException();
  }
  @Get('crash') @McpTool({ name: 'crash' }) crash() {
    throw new Error();
  }
}
const names = [
  'echo',
  'typed',
  'null',
  'text',
  'empty',
  'broken',
  'image',
  'file',
  'moved',
  'missing',
  'crash',
];

it.each(adapters)(
  'the direct path answers byte for byte as the SDK does, on $name',
  async (adapter) => {
    const authorize = ({ request }) => ({
      subject: 'ada',
      ...JSON.parse(request.headers['x-lists']),
    });
    const start = async () => {
      const { app, url } = await startApp({
        adapter,
        controllers: [ShapesController],
        mcp: { title: 'Shapes', authorizer: { authorize } },
      });
      return { url, protocol: await findHost(app)!.find()!.loadProtocol() };
    };
    const [direct, sdk] = [await start(), await start()];
    sdk.protocol.direct = undefined;
    const served = jest.spyOn(direct.protocol.direct!, 'serve');
    const answer = async (url: string, request) => {
      const { status, headers, text } = await send(url, request);
      return { status, headers: { ...headers, date: undefined }, text };
    };

    const lists = fc.oneof(
      fc.constant({}),
      fc.constant({}),
      fc.record({ tools: fc.subarray(names) }),
    );
    await fc.assert(
      fc.asyncProperty(
        requestOf([...names, 'echo', 'echo'], fc.oneof(fc.constant({}), argumentsOf(['a', 'b']))),
        lists,
        async ({ body, headers }, list) => {
          const request = { body, headers: { ...headers, 'x-lists': JSON.stringify(list) } };
          expect(await answer(direct.url, request)).toEqual(await answer(sdk.url, request));
        },
      ),
      { seed: 2026, numRuns: 1000 },
    );

    // Both paths must have had their share, or the comparison shows nothing.
    const taken = served.mock.results.filter(({ value }) => value !== undefined).length;
    expect(taken).toBeGreaterThan(200);
    expect(taken).toBeLessThan(800);
  },
);
