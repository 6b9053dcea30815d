import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { narrowings } from './narrowings.js';

const RELEASED = join(__dirname, '../released');
const read = (name: string) => readFileSync(join(RELEASED, name), 'utf8');
const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

it('has test/released/ as it was frozen: if a change needs it edited, undo the change', () => {
  const sums = readdirSync(RELEASED, { recursive: true, encoding: 'utf8' })
    .filter((name) => name !== 'SHA256SUMS' && statSync(join(RELEASED, name)).isFile())
    .sort()
    .map((name) => `${sha256(read(name))}  ${name}\n`);
  expect(sums.join('')).toBe(read('SHA256SUMS'));
  expect(sha256(read('SHA256SUMS'))).toBe(
    'd0ad629b3b6a7a958c64294d5310e08c8f0a935a59023782483e9a8170f960ee',
  );
});

describe('the comparison with the released API', () => {
  const report = read('api/root.api.md');
  const edit = (from: string, to: string) => {
    if (!report.includes(from)) throw new Error(`The report does not hold ${from}`);
    return report.replaceAll(from, to);
  };
  const STORE = 'export interface McpStore {';

  const breaks = [
    ['getMcpCall: is gone', edit('export function getMcpCall', 'function getMcpCall')],
    ['McpCall: is gone', edit('export interface McpCall ', 'interface McpCall ')],
    ['.limits.maxBatch: is gone', edit('maxBatch?: number;', '')],
    ['.instructions: is now required', edit('instructions?:', 'instructions:')],
    ['.store.records: is now required', edit(STORE, `${STORE} records: object;`)],
    ['(options).queryStyle: was', edit(`'brackets' | 'comma'`, `'brackets'`)],
    ['.dropHeaders: was', edit('dropHeaders?: readonly ', 'dropHeaders?: ')],
    ['.toolForRoute(method): was string', edit('(method: string,', `(method: 'GET',`)],
    ['.getTools(): needs more arguments', edit('getTools(choice?:', 'getTools(choice:')],
    ['(listener)(event).outcome: was', edit(`| 'cancelled';`, `| 'cancelled' | 'late';`)],
    ['(event).durationMs: may be absent', edit('durationMs:', 'durationMs?:')],
    ['(context).sdk: is gone', edit('readonly sdk: ServerContext;', '')],
    ['.claim(issuedAt): was number', edit('issuedAt: number', 'issuedAt: number | string')],
    ['serveMcpStdio(): was', edit('McpStdioOptions): Promise<void>', 'McpStdioOptions): void')],
    ['McpResult.audio: is gone', edit('static audio', 'static sound')],
    ['defineTool<Input>', edit('<Input extends McpSchema |', '<Input extends Type |')],
  ] as const;

  const additions = [
    ['a new export', edit(STORE, `export function more(): void;\n${STORE}`)],
    ['an optional member of the store', edit(STORE, `${STORE} records?: object;`)],
    ['an optional option', edit('maxBatch?: number;', 'maxBatch?: number; maxMore?: number;')],
    ['a wider option', edit('nullable?: readonly string[]', 'nullable?: true | readonly string[]')],
    ['more in a context', edit('readonly sdk:', 'readonly more: string; readonly sdk:')],
    ['an optional parameter', edit('(request: object)', '(request: object, more?: string)')],
    ['a type that is now exported', edit('interface McpLimits', 'export interface McpLimits')],
    ['another name for a type that is not exported', edit('RouteOnly', 'OnlyForRoutes')],
  ] as const;

  let found: Map<string, string[]>;
  beforeAll(() => {
    const edited = [...breaks, ...additions];
    const problems = narrowings(report, ...edited.map(([, text]) => text));
    found = new Map(edited.map(([name], index) => [name, problems[index]!]));
  });

  it.each(breaks.map(([name]) => name))('finds %s', (name) => {
    expect(found.get(name)).toContainEqual(expect.stringContaining(name));
  });

  it.each(additions.map(([name]) => name))('passes %s', (name) => {
    expect(found.get(name)).toEqual([]);
  });
});
