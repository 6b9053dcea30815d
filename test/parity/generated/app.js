// Builds a real Nest app from a plan, by calling the decorators that its source would have.
import 'reflect-metadata';
import * as nest from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { ApiProperty, ApiQuery } from '@nestjs/swagger';
import { Expose, Type } from 'class-transformer';
import * as v from 'class-validator';
import { McpModule, McpTool } from 'nestjs-mcp-controllers';
import { z } from 'zod';
import { COLOURS } from './plan.js';

const ENUM = Object.fromEntries(COLOURS.map((colour) => [colour, colour]));

/** For each type: the compiler's record of it, its validator, its pipe, and its Zod schema. */
const TYPES = {
  string: [String, (each) => v.MaxLength(40, each), undefined, () => z.string().max(40)],
  integer: [Number, v.IsInt, nest.ParseIntPipe, () => z.number().int()],
  number: [Number, (each) => v.IsNumber({}, each), nest.ParseFloatPipe, () => z.number()],
  boolean: [Boolean, v.IsBoolean, nest.ParseBoolPipe, () => z.boolean()],
  enum: [String, (each) => v.IsEnum(ENUM, each), nest.ParseEnumPipe, () => z.enum(COLOURS)],
  date: [String, (each) => v.IsISO8601({}, each), undefined, () => z.iso.datetime()],
  uuid: [String, (each) => v.IsUUID(4, each), nest.ParseUUIDPipe, () => z.uuid()],
  map: [Object, v.IsObject, undefined, () => z.record(z.string(), z.unknown())],
};

function classOf(fields, isText) {
  const Dto = class {};
  for (const field of fields) {
    const inner = field.fields && classOf(field.fields, isText);
    const [design, validator] = inner ? [inner, v.ValidateNested] : TYPES[field.type];
    const decorators = [
      Reflect.metadata('design:type', field.isList ? Array : design),
      validator({ each: !!field.isList }),
      field.isRequired ? v.IsDefined() : v.IsOptional(),
      field.isList && v.IsArray(),
      (inner || (isText && design === Number)) && Type(() => design),
      field.isNullable && ApiProperty({ nullable: true, required: false }),
      field.property && Expose({ name: field.name }),
    ];
    for (const decorate of decorators.filter(Boolean)) {
      decorate(Dto.prototype, field.property ?? field.name);
    }
  }
  return Dto;
}

function zodOf(fields) {
  const entries = fields.map(({ name, type, fields: inner, isList, isRequired, isNullable }) => {
    const one = inner ? zodOf(inner) : TYPES[type][3]();
    const whole = isList ? z.array(one) : one;
    return [name, isRequired ? whole : isNullable ? whole.nullish() : whole.optional()];
  });
  return z.object(Object.fromEntries(entries));
}

class ZodPipe {
  constructor(schema) {
    this.schema = schema;
  }

  transform(value) {
    const { data, error } = this.schema.safeParse(value);
    if (!error) return data;
    throw new nest.UnprocessableEntityException(error.issues.map(({ message }) => message));
  }
}

function keyed(decorator, { name, type, isList, separator, isRequired = false }) {
  const [design, , Pipe] = TYPES[type];
  const optional = !isRequired;
  if (isList) {
    const pipe = new nest.ParseArrayPipe({ items: design, separator, optional });
    return [Array, decorator(name, pipe)];
  }
  const pipe = Pipe && (type === 'enum' ? new Pipe(ENUM, { optional }) : new Pipe({ optional }));
  return [design, pipe ? decorator(name, pipe) : decorator(name)];
}

/** The handler's parameters, each as its type and its decorator. */
function parametersOf({ params, query, body, options }) {
  const parameters = params.map((one) => keyed(nest.Param, { ...one, isRequired: true }));
  if (query?.kind === 'class') parameters.push([classOf(query.fields, true), nest.Query()]);
  if (query?.kind === 'keyed') parameters.push(...query.fields.map((f) => keyed(nest.Query, f)));
  if (query?.kind === 'open') parameters.push([Object, nest.Query()]);
  if (query?.kind === 'swagger') {
    const ownQuery = (_, context) => context.switchToHttp().getRequest().query;
    parameters.push([Object, nest.createParamDecorator(ownQuery)()]);
  }
  if (body?.kind === 'class') parameters.push([classOf(body.fields), nest.Body()]);
  if (body?.kind === 'zod') parameters.push([Object, nest.Body(new ZodPipe(zodOf(body.fields)))]);
  if (body?.kind === 'open') parameters.push([Object, nest.Body()]);
  if (body?.kind === 'list') {
    parameters.push([Array, nest.Body(new nest.ParseArrayPipe({ items: classOf(body.fields) }))]);
  }
  if (options.headers) parameters.push([String, nest.Headers('x-note')]);
  return parameters;
}

const ANSWERS = {
  echo: (received) => ({ received }),
  list: (received) => received,
  text: (received) => `Got ${JSON.stringify(received)}`,
  number: (received) => JSON.stringify(received).length,
  none: () => undefined,
  redirect: (received) => ({ url: `/next?got=${encodeURIComponent(JSON.stringify(received))}` }),
  throw(received) {
    throw new nest.ConflictException({ message: 'Taken', received });
  },
};

const guard = {
  canActivate(context) {
    const { authorization } = context.switchToHttp().getRequest().headers;
    if (!authorization) throw new nest.UnauthorizedException();
    return authorization === 'Bearer admin';
  },
};

function controllerOf(route, platform) {
  const Controller = class {
    run(...received) {
      return ANSWERS[route.answer](received);
    }
  };
  const parameters = parametersOf(route);
  const types = parameters.map(([type]) => type);
  Reflect.defineMetadata('design:paramtypes', types, Controller.prototype, 'run');
  parameters.forEach(([, decorate], index) => decorate(Controller.prototype, 'run', index));

  const wildcard = platform === 'fastify' ? '*' : '*rest';
  const path = route.params.map(({ name, isWildcard }) => (isWildcard ? wildcard : `:${name}`));
  const documented = route.query?.kind === 'swagger' ? route.query.fields : [];
  const decorators = [
    nest[route.method[0] + route.method.slice(1).toLowerCase()](path.join('/')),
    McpTool({ name: route.name, ...route.options }),
    route.isGuarded && nest.UseGuards(guard),
    route.answer === 'none' && nest.HttpCode(204),
    route.answer === 'redirect' && nest.Redirect('/', route.method === 'GET' ? 302 : 303),
    ...documented.map(({ name, type, isList, style }) => {
      const typed = type === 'map' ? { schema: { type: 'object' } } : { type: TYPES[type][0] };
      return ApiQuery({ name, required: false, isArray: isList, ...typed, ...style });
    }),
  ];
  const method = Object.getOwnPropertyDescriptor(Controller.prototype, 'run');
  for (const decorate of decorators.filter(Boolean)) decorate(Controller.prototype, 'run', method);
  nest.Controller(route.name)(Controller);
  return Controller;
}

export async function startApp({ platform, isNested, prefix, search, validation, routes }) {
  // class-validator searches every class that it has ever seen, on each validation.
  v.getMetadataStorage().validationMetadatas.clear();
  const Root = class {};
  nest.Module({
    imports: [McpModule.forRoot({ allowUnauthenticated: true, search })],
    controllers: routes.map((route) => controllerOf(route, platform)),
  })(Root);
  const adapter = platform === 'fastify' ? new FastifyAdapter() : new ExpressAdapter();
  const app = await NestFactory.create(Root, adapter, { logger: false, abortOnError: false });
  if (isNested) app.set('query parser', 'extended');
  if (prefix) app.setGlobalPrefix(prefix);
  await app.useGlobalPipes(new nest.ValidationPipe(validation)).listen(0, '127.0.0.1');
  return app;
}
