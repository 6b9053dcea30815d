import { Readable } from 'node:stream';
import {
  BadRequestException,
  Body,
  Catch,
  ClassSerializerInterceptor,
  Controller,
  createParamDecorator,
  Delete,
  ForbiddenException,
  Get,
  Header,
  Headers,
  HttpCode,
  HttpException,
  Inject,
  Injectable,
  Ip,
  Module,
  NotFoundException,
  Param,
  ParseIntPipe,
  Patch,
  Post,
  Put,
  Query,
  Redirect,
  Req,
  Res,
  Scope,
  ServiceUnavailableException,
  StreamableFile,
  UseFilters,
  UseGuards,
  UseInterceptors,
  UsePipes,
  ValidationPipe,
  type MiddlewareConsumer,
} from '@nestjs/common';
import {
  APP_FILTER,
  APP_GUARD,
  APP_INTERCEPTOR,
  APP_PIPE,
  BaseExceptionFilter,
  HttpAdapterHost,
  REQUEST,
  RouterModule,
} from '@nestjs/core';
import { JwtService } from '@nestjs/jwt';
import { AuthGuard, PassportStrategy } from '@nestjs/passport';
import { Exclude, Transform } from 'class-transformer';
import { IsBoolean, IsOptional, IsString, MinLength } from 'class-validator';
import { ClsModule, ClsService } from 'nestjs-cls';
import { getMcpCall, McpTool } from 'nestjs-mcp-controllers';
import { nestMajor } from '../support/adapters.js';
import { ExtractJwt, Strategy } from 'passport-jwt';
import { tap } from 'rxjs';
import { startApp } from '../support/app.js';

/** What each layer saw of the route's request, in order. Requests run one at a time. */
export const trace: string[] = [];

const SECRET = 'a secret for tests only';
export const tokenFor = (sub: string, role: string) =>
  new JwtService({ secret: SECRET }).sign({ sub, role });

// App-wide layers see the MCP request too; that one is not part of the comparison.
const isEnvelope = (request) =>
  (request.originalUrl ?? request.url) === '/mcp' && !getMcpCall(request);
const middleware = (name: string) => (request, _response, next) => {
  if (!isEnvelope(request)) trace.push(`${name} ${request.method} ${request.originalUrl}`);
  next();
};
const guard = (name: string) => ({
  canActivate(context) {
    const { params, query, body } = context.switchToHttp().getRequest();
    const handler = `${context.getClass().name}.${context.getHandler().name}`;
    trace.push(
      `${name} guard ${context.getType()} ${handler} ${JSON.stringify([params, query, body])}`,
    );
    return true;
  },
});
const pipe = (name: string) => ({
  transform(value, { type }) {
    trace.push(`${name} pipe ${type} ${JSON.stringify(value)}`);
    return value;
  },
});
const interceptor = (name: string) => ({
  intercept(_context, next) {
    trace.push(`${name} interceptor in`);
    return next.handle().pipe(tap(() => trace.push(`${name} interceptor out`)));
  },
});

class Conflict extends Error {}
class Gone extends Error {}
const filterFor = (name: string, error: new () => Error, status: number) => {
  @Catch(error)
  class Filter {
    constructor(@Inject(HttpAdapterHost) private readonly adapters: HttpAdapterHost) {}
    catch(exception, host) {
      trace.push(`${name} filter`);
      this.adapters.httpAdapter.reply(
        host.switchToHttp().getResponse(),
        { code: name, message: exception.message },
        status,
      );
    }
  }
  return Filter;
};

@Catch()
class GlobalFilter extends BaseExceptionFilter {
  override catch(exception, host) {
    trace.push(`global filter ${exception.constructor.name}`);
    super.catch(exception, host);
  }
}

@Injectable()
class JwtStrategy extends PassportStrategy(Strategy) {
  constructor() {
    super({ jwtFromRequest: ExtractJwt.fromAuthHeaderAsBearerToken(), secretOrKey: SECRET });
  }
  validate({ sub, role }) {
    trace.push('passport');
    return { id: sub, role };
  }
}

@Injectable()
class AdminGuard {
  canActivate(context) {
    return context.switchToHttp().getRequest().user.role === 'admin';
  }
}

@Injectable()
class OwnerGuard {
  canActivate(context) {
    const { params, user } = context.switchToHttp().getRequest();
    if (params.id !== user.id) throw new ForbiddenException('Not yours');
    return true;
  }
}

@Injectable({ scope: Scope.REQUEST })
class PerRequest {
  constructor(@Inject(REQUEST) readonly request) {
    trace.push('request-scoped provider');
  }
}

const CurrentUser = createParamDecorator((_, context) => context.switchToHttp().getRequest().user);

class NoteDto {
  @IsString() @MinLength(3) title!: string;
  @IsOptional() @IsString() body?: string;
}

class SearchDto {
  @IsOptional() @IsString() text?: string;
  @IsOptional() @Transform(({ value }) => value === 'true') @IsBoolean() open?: boolean;
}

class User {
  id = 1;
  @Exclude() password = 'hunter2';
}

@Controller('notes')
@UseGuards(guard('class'), AuthGuard('jwt'))
@UsePipes(pipe('class'))
@UseInterceptors(interceptor('class'))
@UseFilters(filterFor('class', Gone, 410))
class NotesController {
  constructor(private readonly cls: ClsService) {}

  @Get()
  @McpTool()
  search(@Query() query: SearchDto) {
    return query;
  }

  @Post()
  @McpTool()
  @UseGuards(guard('method'))
  @UsePipes(pipe('method'))
  @UseInterceptors(interceptor('method'))
  create(@Body() dto: NoteDto, @CurrentUser() user) {
    trace.push('handler');
    return {
      title: dto.title,
      isDto: dto instanceof NoteDto,
      author: user.id,
      tenant: this.cls.get('tenant'),
    };
  }

  @Get('author')
  @McpTool()
  @UseInterceptors(ClassSerializerInterceptor)
  author() {
    return new User();
  }

  @Get('of/:id')
  @McpTool()
  @UseGuards(OwnerGuard)
  of(@Param('id') id: string) {
    return { id };
  }

  @Get(':id')
  @McpTool()
  one(@Param('id', ParseIntPipe) id: number) {
    if (id === 404) throw new NotFoundException('No such note');
    if (id === 410) throw new Gone('It is gone');
    if (id === 503) throw new ServiceUnavailableException('Back at noon');
    return { id };
  }

  @Put(':id')
  @McpTool()
  @UseFilters(filterFor('method', Conflict, 409))
  replace(@Param('id') _id: string, @Body() _dto: NoteDto) {
    throw new Conflict('Someone was faster');
  }

  @Patch(':id')
  @McpTool()
  @HttpCode(202)
  rename(@Param('id') id: string, @Body('title') title: string) {
    return { id, title };
  }

  @Delete(':id')
  @McpTool()
  @UseGuards(AdminGuard)
  @HttpCode(204)
  remove(@Param('id') _id: string) {
    trace.push('handler');
  }
}

@Controller('scoped')
class ScopedController {
  constructor(private readonly perRequest: PerRequest) {}

  @Get()
  @McpTool()
  read(@Req() request) {
    return { same: this.perRequest.request === request };
  }
}

abstract class Named {
  @Get('name')
  @McpTool()
  name() {
    return { name: this.constructor.name };
  }
}
@Controller('cats')
class CatsController extends Named {}
@Controller('dogs')
class DogsController extends Named {}

export const BYTES = Buffer.from(Array.from({ length: 200_000 }, (_, index) => index % 251));

function miscController(isFastify: boolean) {
  @Controller('misc')
  class MiscController {
    @Get('caller')
    @McpTool()
    whoCalls(
      @Ip() ip: string,
      @Headers('x-tenant-id') tenant: string,
      @Headers('cookie') cookie: string,
      @Req() request,
    ) {
      return {
        ip,
        tenant,
        cookie,
        host: request.hostname,
        language: request.headers['accept-language'],
        protocol: request.protocol,
      };
    }

    @Get(isFastify || nestMajor === 10 ? 'files/*' : 'files/*path')
    @McpTool({ name: 'read_file' })
    file(@Param() params) {
      return { path: [params['*'] ?? params[0] ?? params.path].flat().join('/') };
    }

    @Get(isFastify || nestMajor === 10 ? 'pages/:page?' : 'pages{/:page}')
    @McpTool({ name: 'read_page' })
    page(@Param('page') page?: string) {
      return { page: page ?? 'none' };
    }

    @Get('moved')
    @McpTool()
    @Redirect('/api/misc/caller', 301)
    moved() {}

    @Get('manual')
    @McpTool()
    manual(@Res() response) {
      setImmediate(() => response.status(201).send({ by: 'hand' }));
    }

    @Get('passthrough')
    @McpTool()
    passthrough(@Res({ passthrough: true }) response) {
      response.status(418);
      return { message: 'Short and stout' };
    }

    @Get('download')
    @McpTool()
    download() {
      const chunks = Array.from({ length: 4 }, (_, index) =>
        BYTES.subarray(index * 50_000, (index + 1) * 50_000),
      );
      return new StreamableFile(Readable.from(chunks), { type: 'application/pdf' });
    }

    @Get('csv')
    @McpTool()
    @Header('content-type', 'text/csv')
    csv() {
      return 'naïve,😀\n1,2';
    }

    @Get('maintenance')
    @McpTool()
    @UseGuards({
      canActivate() {
        throw new HttpException({ message: 'Down for maintenance' }, 503);
      },
    })
    maintenance() {}

    @Get('filtered')
    @McpTool()
    filtered() {
      throw new BadRequestException({ code: 'E42', message: 'No', hint: ['a', 'b'] });
    }
  }
  return MiscController;
}

@Controller('reports')
class ReportsController {
  @Get()
  @McpTool()
  list() {
    return ['monthly'];
  }
}
@Module({ controllers: [ReportsController] })
class AdminModule {}

@Controller('health')
class HealthController {
  @Get()
  @McpTool()
  check() {
    return { up: true };
  }
}

export function startParityApp(adapter) {
  const isFastify = adapter.name === 'fastify';

  @Module({
    imports: [
      ClsModule.forRoot({
        global: true,
        middleware: {
          mount: true,
          setup: (cls, request) => cls.set('tenant', request.headers['x-tenant-id']),
        },
      }),
      AdminModule,
      RouterModule.register([{ path: 'admin', module: AdminModule }]),
    ],
    controllers: [
      NotesController,
      ScopedController,
      CatsController,
      DogsController,
      HealthController,
      miscController(isFastify),
    ],
    providers: [
      JwtStrategy,
      PerRequest,
      { provide: APP_GUARD, useValue: guard('global') },
      { provide: APP_PIPE, useValue: pipe('global') },
      { provide: APP_INTERCEPTOR, useValue: interceptor('global') },
      { provide: APP_FILTER, useClass: GlobalFilter },
    ],
  })
  class AppModule {
    configure(consumer: MiddlewareConsumer) {
      consumer.apply(middleware('wildcard middleware')).forRoutes('*');
      consumer
        .apply(middleware('controller middleware'), (request, response, next) => {
          if (request.headers['x-tenant-id']) return next();
          response
            .writeHead(401, { 'content-type': 'application/json' })
            .end('{"message":"No tenant"}');
        })
        .forRoutes(NotesController);
    }
  }

  return startApp({
    adapter,
    imports: [AppModule],
    // Tools stay callable by their own names.
    mcp: { search: true },
    setup(app) {
      app.setGlobalPrefix('api', { exclude: ['health'] });
      app.use(middleware('app.use'));
      app.useGlobalPipes(new ValidationPipe({ transform: true, whitelist: true }));
      if (!isFastify) return;
      for (const hook of ['onRequest', 'preValidation', 'preHandler', 'onSend']) {
        app
          .getHttpAdapter()
          .getInstance()
          .addHook(hook, async (request) => {
            if (!isEnvelope(request)) trace.push(`fastify ${hook}`);
          });
      }
    },
  });
}
