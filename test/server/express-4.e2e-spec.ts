import { Body, Controller, Get, Injectable, Module, Param, Query } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import { McpModule, McpTool } from 'nestjs-mcp-controllers';
import { z } from 'zod';
import { nestMajor } from '../support/adapters.js';
import { errorOf, resultOf, startApp } from '../support/app.js';
import { call, send } from '../support/raw.js';

const describeOnExpress4 = nestMajor === 10 ? describe : describe.skip;

function controllerFor(path: string | string[]) {
  @Controller()
  class Paths {
    @Get(path)
    @McpTool({ name: 'read' })
    read(@Param() params: object) {
      return params;
    }
  }
  return Paths;
}

describeOnExpress4("Express 4's paths", () => {
  it.each<[string | string[], object, string]>([
    ['a/:id(\\d+)?', { id: 7 }, '/a/7'],
    ['a/:id(\\d+)?', {}, '/a'],
    ['a/:name.:type?', { name: 'report', type: 'csv' }, '/a/report.csv'],
    ['a/:name.:type?', { name: 'report' }, '/a/report'],
    ['a/:owner/:file(*)', { owner: 'ada', file: 'x/y z' }, '/a/ada/x/y%20z'],
    ['a/:owner/:file(.*)', { owner: 'ada', file: 'x/y' }, '/a/ada/x/y'],
    ['a/:owner/*', { owner: 'ada', path: 'x/y' }, '/a/ada/x/y'],
    ['a/*/b/*', { path2: 'v/w', path: 'x/y' }, '/a/v/w/b/x/y'],
    ['a/:id\\:archive', { id: '7' }, '/a/7:archive'],
    [['color', 'colou?r'], {}, '/color'],
  ])('give %s the parameters %j as %s does', async (path, args, url) => {
    const server = await startApp({ controllers: [controllerFor(path)] });
    const response = await fetch(server.origin + url);
    expect(response.status).toBe(200);
    const { json } = await send(server.url, { body: call('read', args) });
    expect(resultOf(json.result)).toEqual(await response.json());
  });

  it('refuse a value that the router would share out otherwise', async () => {
    const { url } = await startApp({ controllers: [controllerFor('a/*/b/*')] });
    const { json } = await send(url, { body: call('read', { path2: 'v', path: 'w/b/x' }) });
    expect(errorOf(json.result).code).toBe('invalid_arguments');
  });

  it.each(['colou?r', 'ab+c', 'a/(b|c)', 'a[:]b', 'a/:rest*', 'a/*rest', 'a{/:id}'])(
    'stop the boot at %s, from which no URL can be made',
    async (path) => {
      await expect(startApp({ controllers: [controllerFor(path)] })).rejects.toThrow(
        /Paths\.read.* is a regular expression/,
      );
    },
  );
});

describeOnExpress4("Express 4's settings", () => {
  @Controller()
  class Search {
    @Get('search')
    @McpTool({ name: 'search', query: z.object({ where: z.object({ a: z.string() }) }) })
    search(@Query() query: object) {
      return query;
    }
  }
  const oauth = { authorizationServers: ['https://login.example'] };
  const authorizer = { authorize: () => ({ subject: 'ada' }) };
  @Module({ imports: [McpModule.forRoot({ authorizer, oauth })], controllers: [Search] })
  class AppModule {}

  const flat = (app: NestExpressApplication) => app.set('query parser', 'simple');
  it.each<[string, (app: NestExpressApplication) => unknown, unknown]>([
    ['is nested by default', () => {}, { a: '1' }],
    ["is the app's own, though McpModule came first", flat, '{"a":"1"}'],
    [
      'stays as it was at the first middleware',
      (app) => flat(app.use((_, __, next) => next())),
      { a: '1' },
    ],
  ])('the query parser %s', async (_, setup, where) => {
    const app = await NestFactory.create<NestExpressApplication>(AppModule, {
      logger: false,
      forceCloseConnections: true,
    });
    setup(app);
    await app.listen(0, '127.0.0.1');
    try {
      const body = call('search', { where: { a: '1' } });
      const { json } = await send(`${await app.getUrl()}/mcp`, { body });
      expect(resultOf(json.result)).toEqual({ where });
    } finally {
      await app.close();
    }
  });
});

describe('on Express', () => {
  @Injectable()
  class Echo {
    @McpTool({ name: 'echo' })
    echo(@Body() body: object) {
      return body;
    }
  }
  const echo = async (spec: object) => {
    const { url } = await startApp({ providers: [Echo], ...spec });
    return resultOf((await send(url, { body: call('echo', { a: 1 }) })).json.result);
  };

  it('a standalone tool gets its arguments in an app that parses only forms', async () => {
    const setup = (app) => app.useBodyParser('urlencoded', { extended: false });
    expect(await echo({ appOptions: { bodyParser: false }, setup })).toEqual({ a: 1 });
  });

  it('a standalone tool does not get back what middleware has removed', async () => {
    const setup = (app) =>
      app.useBodyParser('json').use((request, _, next) => ((request.body = {}), next()));
    expect(await echo({ setup })).toEqual({});
  });
});
