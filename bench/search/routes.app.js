// An app whose routes are the bare facts of a catalog file, all selected by one rule.
import { pathToFileURL } from 'node:url';
import * as nest from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { IsOptional, IsString } from 'class-validator';
import { addMethod, addProperty, createModule, namedClass } from '../app/decorate.js';
import { readJson } from '../environment.js';

function addRoute(controller, [method, path, , handler, argumentNames]) {
  const inPath = [...path.matchAll(/:(\w+)/g)].map(([, name]) => name);
  const others = argumentNames.filter((name) => !inPath.includes(name));
  const dto = namedClass(`${handler}Dto`);
  for (const name of others) addProperty(dto, name, String, [IsOptional(), IsString()]);
  const place = ['GET', 'DELETE'].includes(method) ? nest.Query : nest.Body;
  const parameters = inPath.map((name) => [String, nest.Param(name)]);
  if (others.length > 0) parameters.push([dto, place()]);
  const route = nest[method[0] + method.slice(1).toLowerCase()](path);
  addMethod(controller, handler, () => ({}), parameters, [route]);
}

export async function createApp(adapter, { data, dist }) {
  const { McpModule, routeTools } = await import(pathToFileURL(dist).href);
  // Fixed paths go first, or `/items/:id` would take the requests of `/items/latest`.
  const variables = ([, path]) => path.split(/[:*]/).length;
  const routes = readJson(data).routes.toSorted((a, b) => variables(a) - variables(b));
  // A class for each route keeps that order, and lets two controllers share a name.
  const controllers = routes.map((route) => {
    const controller = namedClass(route[2]);
    addRoute(controller, route);
    return Reflect.decorate([nest.Controller()], controller);
  });
  const tools = [routeTools({ include: () => true })];
  const mcp = McpModule.forRoot({ tools, search: true, allowUnauthenticated: true });
  return NestFactory.create(createModule({ imports: [mcp], controllers }), adapter, {
    logger: ['error'],
  });
}
