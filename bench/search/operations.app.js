// An app whose routes are the operations of a data file, each a tool, with `search` on.
import { pathToFileURL } from 'node:url';
import * as nest from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { IsOptional, IsString } from 'class-validator';
import { addMethod, addProperty, createModule, namedClass } from '../app/decorate.js';
import { readJson } from '../environment.js';

export const toolNameOf = ({ operationId }) => operationId.replace(/\W+/g, '_').slice(0, 64);

function addRoute(controller, operation, { McpTool }) {
  const { id, summary, description, tags, parameters } = operation;
  const [method, path] = id.split(' ');
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => name);
  const name = toolNameOf(operation);
  // The data says neither where the other parameters go nor which are required.
  const dto = namedClass(`${name}Dto`);
  const others = [...new Set(parameters)].filter((one) => !inPath.includes(one));
  for (const one of others) addProperty(dto, one, String, [IsOptional(), IsString()]);
  const place = ['GET', 'DELETE'].includes(method) ? nest.Query : nest.Body;
  addMethod(
    controller,
    name,
    () => ({}),
    [
      ...inPath.map((one) => [String, nest.Param(one)]),
      ...(others.length > 0 ? [[dto, place()]] : []),
    ],
    [
      nest[method[0] + method.slice(1).toLowerCase()](path.replace(/\{(\w+)\}/g, ':$1')),
      McpTool({ name, title: summary || undefined, description: description || undefined, tags }),
    ],
  );
}

export async function createApp(adapter, { data, dist }) {
  const { operations } = readJson(data);
  const mcp = await import(pathToFileURL(dist).href);
  const controller = namedClass('ApiController');
  // Fixed paths go first, or `/movies/:id` would take the requests of `/movies/latest`.
  const variables = ({ id }) => id.split('{').length;
  for (const operation of operations.toSorted((a, b) => variables(a) - variables(b))) {
    addRoute(controller, operation, mcp);
  }
  const module = createModule({
    imports: [mcp.McpModule.forRoot({ name: 'recall', search: true, allowUnauthenticated: true })],
    controllers: [Reflect.decorate([nest.Controller()], controller)],
  });
  return NestFactory.create(module, adapter, { logger: ['error'] });
}
