// Counts the characters that an agent reads for fixed jobs, through the official client.
import 'reflect-metadata';
import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { Controller, Get, Header } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { addMethod, createModule, namedClass } from '../app/decorate.js';
import { number } from '../report/tables.js';
import { issues, table, tree } from './records.js';

const dist = pathToFileURL(process.argv[2]);
const { McpModule, McpTool } = await import(dist);
const { createMcpTestClient } = await import(new URL('testing/index.js', dist));

const ROUTES = {
  list_issues: [{ items: issues(1000), total: 1000 }],
  export_issues: [table(1000), Header('content-type', 'text/csv')],
  get_folders: [tree(6)],
};

/** `answer` must be in the text that the agent reads last. */
const JOBS = [
  {
    job: 'Find one record in a list of 1,000',
    name: 'list_issues',
    selection: { find: 'creme brulee', fields: ['items.id', 'items.title'] },
    answer: '"id":737,"title":"Crème brûlée is sold out"',
  },
  {
    job: 'Read the total of that list',
    name: 'list_issues',
    selection: { fields: ['total'] },
    answer: '"total":1000',
  },
  {
    job: 'Get the ids of its 200 open records',
    name: 'list_issues',
    selection: { find: 'open', fields: ['items.id'] },
    answer: '{"id":1000',
  },
  {
    job: 'Find one row in a CSV of 1,000',
    name: 'export_issues',
    selection: { find: 'creme brulee' },
    answer: '737,Crème brûlée is sold out,done',
  },
  {
    job: 'Read one branch of a tree of 1,093 nodes',
    name: 'get_folders',
    selection: { at: 'children.2.children.2.children.2.children.2' },
    answer: 'root/c/c/c/c/c/c',
  },
];

async function start(resultBudget) {
  const controller = namedClass('RecordsController');
  for (const [name, [value, ...more]] of Object.entries(ROUTES))
    addMethod(controller, name, () => value, [], [Get(name), McpTool({ name }), ...more]);
  const module = createModule({
    imports: [McpModule.forRoot({ allowUnauthenticated: true, resultBudget })],
    controllers: [Reflect.decorate([Controller()], controller)],
  });
  const app = await (await NestFactory.create(module, { logger: ['error'] })).init();
  const client = createMcpTestClient(app);
  return {
    async read(name, args, answer = '') {
      const { content, isError } = await client.callTool(name, args);
      const text = content.map((block) => block.text).join('');
      assert.ok(!isError && text.includes(answer), `${name} did not answer: ${text.slice(0, 300)}`);
      return text.length;
    },
    stop: () => client.close().then(() => app.close()),
  };
}

const [without, budgeted] = [await start(undefined), await start(true)];
const rows = [];
for (const { job, name, selection, answer } of JOBS) {
  const whole = await without.read(name, {}, answer);
  const firstPage = await budgeted.read(name, {});
  const selected = await budgeted.read('call_read_tool', { name, ...selection }, answer);
  rows.push([job, ...[whole, firstPage + selected, selected].map(number)]);
}
await Promise.all([without.stop(), budgeted.stop()]);

const head = ['Job', 'No budget', 'A call, then `call_read_tool`', '`call_read_tool` at once'];
console.log(
  JSON.stringify({ title: 'characters read, without and with resultBudget', head, rows }),
);
