// Time and memory of `nestjs-mcp types` on an app of 1,000 routes whose arguments are all interfaces.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { OUTPUT } from '../environment.js';
import { median } from '../measure/statistics.js';
import { number } from '../report/tables.js';

const CONTROLLERS = 200;
const ROUTES_EACH = 5;
const ROUNDS = 3;
const FOLDER = join(OUTPUT, 'types-app');

const SHARED = `export interface Page<Sort> { /** From 1. */ page?: number; limit?: number; sort?: Sort }
export interface Audited { id: string; createdAt: Date; updatedAt: Date }`;

/** Each entity refers to two others, so that every type reaches all the rest, as in an ORM. */
function controllerFile(index) {
  const [parent, child] = [1, 7].map((step) => (index + step) % CONTROLLERS);
  return `import { Body, Controller, Get, Param, Patch, Post, Put, Query } from '@nestjs/common';
import type { Audited, Page } from './shared.js';
import type { Thing${parent} } from './things${parent}.js';
import type { Thing${child} } from './things${child}.js';

export enum State${index} { Draft = 'draft', Live = 'live', Gone = 'gone' }
export interface Thing${index} extends Audited {
  /** What it is called. */
  name: string;
  note: string | null;
  state: State${index};
  price: { amount: number; currency: 'EUR' | 'USD' };
  source: { kind: 'url'; url: string } | { kind: 'file'; path: string };
  tags: string[];
  labels?: Record<string, string>;
  parent?: Thing${parent};
  children?: Thing${child}[];
}
type Input = Omit<Thing${index}, keyof Audited>;

@Controller('things${index}')
export class Things${index}Controller {
  /** Lists them. */
  @Get() list(@Query() query: Page<keyof Thing${index}> & Partial<Pick<Input, 'name' | 'state'>>) {}
  @Get(':id') find(@Param('id') id: string, @Query('expand') expand?: ('parent' | 'children')[]) {}
  @Post() create(@Body() body: Input) {}
  @Patch(':id') update(@Param('id') id: string, @Body() body: Partial<Input>) {}
  @Put(':id/tags') tag(@Param() params: { id: string }, @Body('tags') tags: string[]) {}
}`;
}

function writeApp() {
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(join(FOLDER, 'src'), { recursive: true });
  const compilerOptions = {
    module: 'nodenext',
    target: 'es2023',
    strict: true,
    experimentalDecorators: true,
    types: ['node'],
  };
  writeFileSync(join(FOLDER, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
  writeFileSync(join(FOLDER, 'src/shared.ts'), SHARED);
  for (let index = 0; index < CONTROLLERS; index++) {
    writeFileSync(join(FOLDER, `src/things${index}.ts`), controllerFile(index));
  }
}

/** TypeScript 5 and 6 run in the command's own process, so its usage is the whole. */
const REPORT_USAGE = `data:text/javascript,process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`;

function runCommand(dist) {
  rmSync(join(FOLDER, 'src/mcp.types.ts'), { force: true });
  const args = ['--import', REPORT_USAGE, join(dirname(dist), 'cli/main.js'), 'types', '--json'];
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd: FOLDER,
    encoding: 'utf8',
  });
  const seconds = (performance.now() - start) / 1000;
  assert.equal(status, 0, stdout + stderr);
  const { handlers, unread } = JSON.parse(stdout);
  assert.deepEqual({ handlers, unread }, { handlers: CONTROLLERS * ROUTES_EACH, unread: [] });
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr);
  return {
    seconds,
    cpuSeconds: (userCPUTime + systemCPUTime) / 1e6,
    megabytes: (maxRSS * 1024) / 1e6,
  };
}

writeApp();
const rounds = Array.from({ length: ROUNDS }, () => runCommand(process.argv[2]));
const middle = (key) => median(rounds.map((round) => round[key]));
const row = [
  createRequire(FOLDER)('typescript/package.json').version,
  number(CONTROLLERS * ROUTES_EACH),
  middle('seconds').toFixed(1),
  middle('cpuSeconds').toFixed(1),
  number(middle('megabytes')),
];
const head = ['TypeScript', 'Routes', 'Seconds', 'CPU seconds', 'Peak MB'];
console.log(JSON.stringify({ title: 'the types command', head, rows: [row] }));
