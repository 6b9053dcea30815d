// An ordinary app: a paged list, a change that needs approval, a long page and two exports.
import { pathToFileURL } from 'node:url';
import {
  Body,
  Controller,
  Get,
  Param,
  ParseIntPipe,
  Patch,
  Put,
  Query,
  StreamableFile,
  ValidationPipe,
} from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Type } from 'class-transformer';
import { IsBoolean, IsInt, IsOptional, IsString, Max, Min } from 'class-validator';
import { addMethod, addProperty, createModule, namedClass } from '../app/decorate.js';
import { userOf, WHOLE_JOBS } from '../app/workload.js';
import * as data from './shop-data.js';

function createDto(name, properties) {
  const dto = namedClass(name);
  for (const [key, [type, ...decorators]] of Object.entries(properties))
    addProperty(dto, key, type, decorators);
  return dto;
}

const integer = (...rules) => [Number, Type(() => Number), IsInt(), Min(1), ...rules];
const InvoiceQuery = createDto('InvoiceQuery', {
  year: integer(),
  page: integer(IsOptional()),
  limit: integer(IsOptional(), Max(data.PAGE_SIZE)),
});
const UserChange = createDto('UserChange', { active: [Boolean, IsBoolean()] });
const PageChange = createDto('PageChange', { content: [String, IsString()] });

const attach = (bytes, type, name) =>
  new StreamableFile(bytes, { type, disposition: `attachment; filename="${name}"` });

function createRoutes() {
  const years = Object.keys(data.INVOICES_BY_YEAR);
  const invoices = Object.fromEntries(years.map((year) => [year, data.listInvoices(year)]));
  const users = data.listUsers();
  const pages = { 1: { id: 1, title: 'Runbook', content: data.RUNBOOK } };
  const byId = [Number, Param('id', ParseIntPipe)];
  return {
    list_invoices: {
      route: Get('invoices'),
      parameters: [[InvoiceQuery, Query()]],
      handler: ({ year, page = 1, limit = 20 }) => ({
        items: invoices[year].slice((page - 1) * limit, page * limit),
        page,
        total: invoices[year].length,
      }),
    },
    list_users: { route: Get('users'), handler: () => users },
    update_user: {
      route: Patch('users/:id'),
      parameters: [byId, [UserChange, Body()]],
      handler: (id, change) => Object.assign(users[id - 1], change),
      options: { confirm: true },
    },
    get_page: { route: Get('pages/:id'), parameters: [byId], handler: (id) => pages[id] },
    update_page: {
      route: Put('pages/:id'),
      parameters: [byId, [PageChange, Body()]],
      handler: (id, change) => Object.assign(pages[id], change),
    },
    export_csv: {
      route: Get('exports/csv'),
      handler: () => attach(data.createCsv(), 'text/csv', 'invoices.csv'),
    },
    export_archive: {
      route: Get('exports/archive'),
      handler: () => attach(data.createArchive(), 'application/zip', 'invoices.zip'),
    },
  };
}

const authorizer = {
  authorize({ request }) {
    const user = userOf(request);
    return user ? { subject: user.id } : false;
  },
};

/** The side `plain` has the default options. */
export async function createApp(adapter, { dist, side }) {
  const { McpModule, McpTool } = await import(pathToFileURL(dist).href);
  const controller = namedClass('ShopController');
  for (const [name, spec] of Object.entries(createRoutes())) {
    const { route, parameters = [], handler, options } = spec;
    addMethod(controller, name, handler, parameters, [route, McpTool({ name, ...options })]);
  }
  const module = createModule({
    imports: [McpModule.forRoot({ authorizer, ...(side === 'plain' ? {} : WHOLE_JOBS) })],
    controllers: [Reflect.decorate([Controller()], controller)],
  });
  const app = await NestFactory.create(module, adapter, { logger: ['error'] });
  return app.useGlobalPipes(new ValidationPipe({ whitelist: true, transform: true }));
}
