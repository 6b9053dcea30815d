import { Crud, Override, ParsedBody, ParsedRequest, type CrudRequest } from '@dataui/crud';
import { Controller } from '@nestjs/common';
import { IsInt, IsOptional, IsString } from 'class-validator';
import { routeTools } from 'nestjs-mcp-controllers';
import { checkHttpParity } from 'nestjs-mcp-controllers/testing';
import { z } from 'zod';
import { nestMajor } from '../support/adapters.js';
import { errorOf, resultOf } from '../support/app.js';
import { platforms, start } from './companions.js';

describe.each(platforms)('@dataui/crud on $name', ({ adapter, setup }) => {
  class Company {
    @IsString({ groups: ['CRUD-CREATE'] }) name!: string;
    @IsOptional({ always: true }) @IsInt({ always: true }) size?: number;
  }

  /** Answers with what the library parsed, which is all that its services work from. */
  const echo = ({ parsed }: CrudRequest, dto?: unknown) => ({ parsed, dto });

  @Crud({ model: { type: Company } })
  @Controller('companies')
  class CompaniesController {
    service = {
      getMany: echo,
      getOne: echo,
      createOne: echo,
      createMany: echo,
      updateOne: echo,
      deleteOne: echo,
    };

    @Override()
    replaceOne(@ParsedRequest() request: CrudRequest, @ParsedBody() dto: Company) {
      return echo(request, dto);
    }
  }

  /** It documents its queries through a file that later versions of Swagger do not export. */
  const isDocumented = nestMajor === 10;
  const list = z.array(z.string());
  const count = z.number().int();
  const query = z
    .object({
      fields: z.string(),
      s: z.string(),
      filter: list,
      or: list,
      sort: list,
      join: list,
      limit: count,
      offset: count,
      page: count,
      cache: count,
    })
    .partial();
  const fields = (...names: string[]) => (isDocumented ? names : names.join());

  let server: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => {
    const tools = [
      routeTools({
        from: [CompaniesController],
        options: ({ handler, method }) => ({
          name: handler,
          ...(!isDocumented && method === 'GET' && { query }),
        }),
      }),
    ];
    server = await start({ adapter, setup, controllers: [CompaniesController], mcp: { tools } });
  });

  it('lists what each generated route takes, with no warning of arguments', () => {
    expect(server.argumentsOf('getManyBase')).toEqual([
      'fields',
      's',
      'filter',
      'or',
      'sort',
      'join',
      'limit',
      'offset',
      'page',
      'cache',
    ]);
    expect(server.argumentsOf('createOneBase')).toEqual(['name', 'size']);
    expect(server.argumentsOf('createManyBase')).toEqual(['bulk']);
    expect(server.argumentsOf('replaceOne')).toEqual(['id', 'name', 'size']);
    expect(server.logs.warn).toEqual([]);
  });

  it('warns of a list whose filters nothing describes', async () => {
    const tools = [routeTools({ from: [CompaniesController] })];
    const { logs } = await start({ adapter, controllers: [CompaniesController], mcp: { tools } });
    const warning = expect.stringMatching(/getManyBase.*through @Crud\(\).*`query`/s);
    expect(logs.warn).toEqual(isDocumented ? [] : [warning]);
  });

  it('answers as HTTP does', async () => {
    const get = (args: object, query: string, status = 200) => ({
      tool: 'getManyBase',
      arguments: { ...args },
      request: { url: `/companies?${query}` },
      status,
    });
    const many = Array.from({ length: 25 }, (_, index) => `size||$ne||${index}`);
    await checkHttpParity(server.app, [
      get(
        {
          fields: fields('name', 'size'),
          filter: ['name||$in||a,b', 'size||$gt||3'],
          sort: ['name,ASC', 'size,DESC'],
        },
        'fields=name,size&filter=name||$in||a,b&filter=size||$gt||3&sort=name,ASC&sort=size,DESC',
      ),
      get(
        { fields: fields('name'), join: ['users||id,email'], sort: ['name,ASC'], limit: 5 },
        'fields=name&join=users||id,email&sort=name,ASC&limit=5',
      ),
      get({ filter: many }, many.map((one) => `filter=${one}`).join('&')),
      get({ s: '{"name":{"$cont":"a&b"}}' }, `s=${encodeURIComponent('{"name":{"$cont":"a&b"}}')}`),
      get({ filter: ['name||$nope||a'] }, 'filter=name||$nope||a', 400),
      {
        tool: 'getOneBase',
        arguments: { id: 7, fields: fields('name', 'size') },
        request: { url: '/companies/7?fields=name,size' },
        status: 200,
      },
      {
        tool: 'createOneBase',
        arguments: { name: 'Acme' },
        request: { method: 'POST', url: '/companies', body: { name: 'Acme' } },
        status: 201,
      },
      {
        tool: 'createOneBase',
        arguments: { size: 3 },
        request: { method: 'POST', url: '/companies', body: { size: 3 } },
        status: 400,
      },
      {
        tool: 'createManyBase',
        arguments: { bulk: [{ name: 'Acme' }] },
        request: { method: 'POST', url: '/companies/bulk', body: { bulk: [{ name: 'Acme' }] } },
        status: 201,
      },
      {
        tool: 'updateOneBase',
        arguments: { id: 7, size: 3 },
        request: { method: 'PATCH', url: '/companies/7', body: { size: 3 } },
        status: 200,
      },
      {
        tool: 'replaceOne',
        arguments: { id: 7, name: 'Acme' },
        request: { method: 'PUT', url: '/companies/7', body: { name: 'Acme' } },
        status: 200,
      },
      {
        tool: 'deleteOneBase',
        arguments: { id: 7 },
        request: { method: 'DELETE', url: '/companies/7' },
        status: 200,
      },
    ]);
  });

  it.each([
    ['filter', ['tenant||$eq||7'], ['s', 'or'], query],
    ['filter', ['tenant||$eq||7'], ['s', 'or'], z.looseObject({})],
    ['s', '{"tenant":7}', ['filter', 'or'], query],
  ])('takes no other condition beside a fixed `%s`', async (name, value, rivals, described) => {
    const tools = [
      routeTools({
        from: [CompaniesController],
        options: ({ handler }) => ({ name: handler, query: described, fixed: { [name]: value } }),
      }),
    ];
    const own = await start({ adapter, setup, controllers: [CompaniesController], mcp: { tools } });
    for (const rival of rivals) {
      expect(own.argumentsOf('getManyBase')).not.toContain(rival);
      const args = { [rival]: rival === 's' ? '{"tenant":8}' : ['tenant||$eq||8'] };
      expect(errorOf(await own.call('getManyBase', args)).message).toContain('cannot be set');
      const removal = await own.call('deleteOneBase', { id: 1, ...args });
      expect(errorOf(removal).message).toContain('cannot be set');
    }
    const { parsed } = resultOf(await own.call('getManyBase', { limit: 5 }));
    expect(JSON.stringify(parsed.search)).toMatch(/"tenant":(\{"\$eq":)?7/);
  });

  it('loses no element of a joined list beside a repeated one', async () => {
    const args = { fields: fields('name', 'size'), sort: ['name,ASC', 'size,DESC'] };
    expect(resultOf(await server.call('getManyBase', args)).parsed).toMatchObject({
      fields: ['name', 'size'],
      sort: [
        { field: 'name', order: 'ASC' },
        { field: 'size', order: 'DESC' },
      ],
    });
  });
});
