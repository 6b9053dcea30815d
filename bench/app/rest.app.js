// The REST app. With `dist` it is the same app with the module loaded and each route a tool.
import { pathToFileURL } from 'node:url';
import {
  Body,
  Controller,
  Param,
  ParseIntPipe,
  Patch,
  SetMetadata,
  UseGuards,
  ValidationPipe,
} from '@nestjs/common';
import { NestFactory, Reflector } from '@nestjs/core';
import { IsArray, IsIn, IsInt, IsOptional, IsString, Length, Max, Min } from 'class-validator';
import { addMethod, addProperty, createControllers, createModule, namedClass } from './decorate.js';
import { createService, STATUSES, userOf, WHOLE_JOBS } from './workload.js';

class TokenGuard {
  canActivate(context) {
    const allowed = Reflect.getMetadata('roles', context.getHandler());
    const user = userOf(context.switchToHttp().getRequest());
    return user?.roles.some((role) => allowed.includes(role)) ?? false;
  }
}

const authorizer = {
  async authorize({ request, tools }) {
    const user = userOf(request);
    if (!user) return false;
    const [role] = user.roles;
    if (role === 'admin') return { subject: user.id };
    const allowed = tools.filter((tool) => tool.getMetadata('roles').includes(role));
    return { subject: user.id, tools: allowed.map((tool) => tool.name) };
  },
};

/** As in Nest's manual. */
class RolesGuard {
  reflector = new Reflector();

  canActivate(context) {
    const targets = [context.getHandler(), context.getClass()];
    const allowed = this.reflector.getAllAndOverride('roles', targets);
    return context
      .switchToHttp()
      .getRequest()
      .user.roles.some((role) => allowed.includes(role));
  }
}

const signIn = ({ request }) => {
  request.user = userOf(request);
  return request.user ? { subject: request.user.id } : false;
};

/** What some sides set otherwise. */
const VARIANTS = {
  ahead: { appMiddleware: false },
  search: { search: true },
  searchList: { search: true },
  wholeJobs: WHOLE_JOBS,
  guardedList: { authorizer: { authorize: signIn }, visibilityGuards: [RolesGuard] },
};

function createDto(name) {
  const dto = namedClass(`${name}Dto`);
  addProperty(dto, 'title', String, [IsString(), Length(1, 200)]);
  addProperty(dto, 'priority', Number, [IsInt(), Min(1), Max(5)]);
  addProperty(dto, 'status', String, [IsIn(STATUSES)]);
  addProperty(dto, 'tags', Array, [IsOptional(), IsArray(), IsString({ each: true })]);
  return dto;
}

export async function createApp(adapter, { tools, result, dist, app: variant }) {
  const mcp = dist && (await import(pathToFileURL(dist).href));
  const options = { name: 'bench', authorizer, ...VARIANTS[variant] };
  const serve = createService(result);
  const controllers = createControllers(
    tools,
    (area) => [Controller(area), UseGuards(TokenGuard, ...(options.visibilityGuards ?? []))],
    (controller, { name, action, description, roles }) =>
      addMethod(
        controller,
        action,
        (id, dto) => serve(name, id, dto),
        [
          [Number, Param('id', ParseIntPipe)],
          [createDto(name), Body()],
        ],
        [
          Patch(`:id/${action}`),
          SetMetadata('roles', roles),
          ...(mcp ? [mcp.McpTool({ name, description })] : []),
        ],
      ),
  );
  const imports = mcp ? [mcp.McpModule.forRoot(options)] : [];
  const app = await NestFactory.create(createModule({ imports, controllers }), adapter, {
    logger: ['error'],
  });
  return app.useGlobalPipes(new ValidationPipe({ whitelist: true }));
}
