// Schemas and boot warnings for the ways in which real apps and their libraries declare things.
import {
  Body,
  Controller,
  createParamDecorator,
  Get,
  Injectable,
  Post,
  Query,
  Req,
  UseGuards,
  type ExecutionContext,
} from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { ApiHeader, ApiPropertyOptional, ApiQuery } from '@nestjs/swagger';
import { Allow, IsMongoId, Matches } from 'class-validator';
import { Schema, Types } from 'mongoose';
import { ClsModule, ClsService } from 'nestjs-cls';
import { McpAuthorizer, routeTools } from 'nestjs-mcp-controllers';
import * as v from 'valibot';
import { z } from 'zod';
import { startTools, Tool } from '../arguments/support.js';
import { adapters } from '../support/adapters.js';
import { startApp } from '../support/app.js';
import { bodySignature, inputSignature, problemsOf } from './signatures.js';

const requestOf = (context: ExecutionContext) => context.switchToHttp().getRequest();

it("takes Mongoose's values as text", async () => {
  class CommentDto {
    @Allow() post: Types.ObjectId;
    @Allow() thread: Types.ObjectId = new Types.ObjectId();
    @Allow() author: Schema.Types.ObjectId;
    @Allow() price: Types.Decimal128;
    @Allow() key: Types.UUID;
    @IsMongoId({ each: true }) tags: Types.ObjectId[];
  }
  @Controller()
  class CommentsController {
    @Post() @Tool() add(@Body() { post }: CommentDto) {
      return { post: new Types.ObjectId(post) };
    }
  }
  const app = await startTools({ controllers: [CommentsController] });
  const { tags, ...others } = app.schemaOf('add').properties;
  expect(Object.values(others)).toEqual(Array(5).fill({ type: 'string' }));
  expect(tags.items.type).toBe('string');
  const post = new Types.ObjectId().toHexString();
  expect(await app.result('add', { post, tags: [] })).toEqual({ post });
});

describe('a Standard Schema', () => {
  enum Level {
    Low,
    High = 5,
  }

  it.each([
    ['Zod', z.object({ level: z.enum(Level), more: z.array(z.enum(Level).describe('A level')) })],
    ['Valibot', v.object({ level: v.enum(Level), more: v.array(v.enum(Level)) })],
  ])('of %s names the members of a numeric enum', async (_, schema) => {
    const { properties } = await inputSignature(schema);
    expect(properties.level.description).toBe('One of: 0 (Low), 5 (High).');
    expect(properties.more.items.description).toContain('0 (Low), 5 (High)');
  });

  it.each([
    ['optional in Zod', z.object({ title: z.string(), extra: z.custom(Boolean).optional() })],
    ['required in Zod', z.object({ title: z.string(), extra: z.custom(Boolean) })],
    ['in Valibot', v.object({ title: v.string(), extra: v.optional(v.custom(Boolean)) })],
  ])('leaves only a custom field open: %s', async (_, schema) => {
    const { properties } = await inputSignature(schema);
    expect(properties).toEqual({ title: { type: 'string' }, extra: {} });
  });

  it('of Zod leaves out what JSON cannot hold, where a call can do without it', async () => {
    const { properties } = await inputSignature(
      z.object({
        file: z.instanceof(Buffer).optional(),
        due: z.date().nullish(),
        at: z.string().or(z.date()),
      }),
    );
    expect(properties).toEqual({ at: { type: 'string' } });
    expect(await problemsOf(inputSignature(z.object({ file: z.instanceof(Buffer) })))).toEqual([
      expect.stringContaining('JSON cannot hold'),
    ]);
  });
});

it('publishes the pattern of @Matches() once, with its flag', async () => {
  class UserDto {
    @Matches(/^(?!-)[a-z]+$/i) name: string;
    @Matches(/^[a-z]+$/i, { each: true }) tags: string[];
    // What Swagger's CLI plugin writes for them.
    static _OPENAPI_METADATA_FACTORY = () => ({
      name: { required: true, type: () => String, pattern: '^(?!-)[a-z]+$' },
      tags: { required: true, type: () => [String], pattern: '^[a-z]+$' },
    });
  }
  expect((await bodySignature(UserDto)).properties).toEqual({
    name: { type: 'string', description: 'Must match /^(?!-)[a-z]+$/i.' },
    tags: { type: 'array', items: { type: 'string', description: 'Must match /^[a-z]+$/i.' } },
  });
});

it.each(adapters)(
  'gives the style of a nameless @ApiQuery() to its fields on $name',
  async (adapter) => {
    class FilterDto {
      @ApiPropertyOptional() name?: string;
    }
    class ListDto {
      @ApiPropertyOptional() filter?: FilterDto;
      @ApiPropertyOptional() page?: number;
    }
    class TagsDto {
      @ApiPropertyOptional({ type: [String] }) tags?: string[];
    }
    const queryOf = ({ url }: any) => ({ query: decodeURIComponent(url.split('?')[1]) });
    @Controller()
    class ListsController {
      @Get('a') @Tool() @ApiQuery({ type: () => ListDto, style: 'deepObject' } as any) deep(
        @Req() request: any,
        @Query() _query: ListDto,
      ) {
        return queryOf(request);
      }
      @Get('b') @Tool() @ApiQuery({ type: TagsDto, explode: false }) joined(@Req() request: any) {
        return queryOf(request);
      }
    }
    const app = await startTools({ adapter, controllers: [ListsController] });
    expect(await app.result('deep', { filter: { name: 'a' }, page: 2 })).toEqual({
      query: 'filter[name]=a&page=2',
    });
    expect(await app.result('joined', { tags: ['a', 'b'] })).toEqual({ query: 'tags=a,b' });
  },
);

it('warns of a custom decorator that reads the query or the body in a roundabout way', async () => {
  const USER_KEY = 'user';
  const Part = createParamDecorator((part: string, context) => {
    const request = context.switchToHttp().getRequest();
    return request[part];
  });
  const Parsed = (part: string) =>
    createParamDecorator((_, context) => context.switchToHttp().getRequest()[part])();
  const TypedQuery = createParamDecorator((_, context) => {
    const request = context.switchToHttp().getRequest();
    return new URLSearchParams(request.url.slice(request.url.indexOf('?') + 1));
  });
  const User = createParamDecorator((_, context) => context.switchToHttp().getRequest()[USER_KEY]);
  const Link = createParamDecorator((_, context) => context.switchToHttp().getRequest().url);
  @Controller()
  class PartsController {
    @Get('a') @Tool() given(@Part('query') _query: unknown) {}
    @Post('b') @Tool() enclosed(@Parsed('body') _body: unknown) {}
    @Get('c') @Tool() parsed(@TypedQuery() _query: unknown) {}
    @Get('d') @Tool() other(@Part('user') _a: unknown, @User() _b: unknown, @Link() _c: unknown) {}
  }
  const { warningsOf } = await startTools({ controllers: [PartsController] });
  expect(['given', 'enclosed', 'parsed', 'other'].map(warningsOf)).toEqual([
    [expect.stringContaining('reads the query through a custom decorator')],
    [expect.stringContaining('describe it with `query` or `body`')],
    [expect.stringContaining('reads the query through a custom decorator')],
    [],
  ]);
});

it('warns once of each header that routes need, also where only a guard says so', async () => {
  @Injectable()
  class ShopGuard {
    canActivate(context: ExecutionContext) {
      return Boolean(requestOf(context).headers['x-shop']);
    }
  }
  @Injectable()
  class RegionGuard {
    canActivate = (context: ExecutionContext) => Boolean(requestOf(context).headers['x-region']);
  }
  @Controller()
  @ApiHeader({ name: 'X-Org', required: true })
  @ApiHeader({ name: 'X-Trace' })
  class OrdersController {
    @Get('a') @ApiHeader({ name: 'X-Shop' }) @UseGuards(ShopGuard) a() {}
    @Get('b') @ApiHeader({ name: 'X-Shop' }) b() {}
    @Get('c') @ApiHeader({ name: 'X-Region' }) c() {}
    @Get('d') @ApiHeader({ name: 'X-Region', required: false }) d() {}
  }
  const { logs } = await startApp({
    controllers: [OrdersController],
    providers: [{ provide: APP_GUARD, useClass: RegionGuard }],
    mcp: { tools: [routeTools({ include: () => true })] },
  });
  expect(logs.warn).toEqual([
    expect.stringMatching(/^Each of 4 MCP tools .* and 1 more\): .* X-Org, .*`credentials\(\)`/),
    expect.stringMatching(/^MCP tool a_orders .* header X-Shop/),
    expect.stringMatching(/^MCP tool c_orders .* header X-Region/),
  ]);
});

describe.each(adapters)(
  'a guard that needs nestjs-cls under a global prefix on $name',
  (adapter) => {
    @Injectable()
    class SessionGuard {
      constructor(private readonly cls: ClsService) {}
      canActivate(context: ExecutionContext) {
        this.cls.set('user', (requestOf(context).user = { id: 'ada' }));
        return true;
      }
    }
    @Controller('ping')
    class PingController {
      @Get() @Tool() ping() {
        return { ok: true };
      }
    }
    const appAt = (path: string | undefined, prefix = 'api') => ({
      adapter,
      imports: [ClsModule.forRoot({ global: true, middleware: { mount: true } })],
      controllers: [PingController],
      mcp: { authorizer: McpAuthorizer.fromGuards(SessionGuard), path },
      setup: (app: any) => prefix && app.setGlobalPrefix(prefix),
    });

    it('gets a boot warning that names the path', async () => {
      const { logs } = await startApp(appAt(undefined));
      expect(logs.warn).toContainEqual(expect.stringContaining("set `path: '/api/mcp'`"));
    });

    it.each([
      ['/api/mcp', 'api'],
      [undefined, ''],
    ])('works at %s with the prefix "%s"', async (path, prefix) => {
      const app = await startTools(appAt(path, prefix));
      expect(await app.result('ping', {})).toEqual({ ok: true });
      expect(app.logs.warn.join()).not.toContain('global prefix');
    });
  },
);
