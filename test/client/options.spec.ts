import { Test } from '@nestjs/testing';
import { createMcpClient, McpClientModule } from 'nestjs-mcp-controllers/client';
import { failureOf } from './support.js';

const url = 'http://127.0.0.1/mcp';
const command = 'server';
const compile = async (options: any) =>
  Test.createTestingModule({ imports: [McpClientModule.forRoot(options)] }).compile();

it.each([
  [{}, 'neither `url` nor `command`'],
  [{ url: undefined }, 'neither `url` nor `command`'],
  [url, 'neither `url` nor `command`'],
  [{ url, command }, '`command` cannot be used with `url`'],
  [{ url, env: {} }, '`env` cannot be used with `url`'],
  [{ command, headers: {} }, '`headers` cannot be used with `command`'],
  [{ url, timeout: 5 }, '`timeout` is not an option. Use one of: url, headers'],
  [{ url, constructor: 5 }, '`constructor` is not an option'],
  [{ url: 'localhost:3000/mcp' }, '`url` must be an http(s) URL'],
  [{ url: 'http://user:secret@127.0.0.1' }, 'with no user or password'],
  [{ url, timeoutMs: '5000' }, '`timeoutMs` must be a whole number'],
  [{ url, timeoutMs: 0 }, '`timeoutMs` must be a whole number'],
  [{ url, timeoutMs: Infinity }, '`timeoutMs` must be a whole number'],
  [{ url, required: 'false' }, '`required` must be true or false'],
  [{ url, headers: { 'x-key': undefined } }, 'the header "x-key" needs'],
  [{ url, headers: { 'x-key': 'secret\nmore' } }, 'the header "x-key" needs'],
  [{ url, headers: new Headers({ a: 'b' }) }, '`headers` must be a plain object'],
  [{ url, authProvider: {} }, '`authProvider` must be'],
  [
    { url, authProvider: { token() {} }, headers: { Authorization: 'secret' } },
    '`authProvider` cannot be used with an Authorization header',
  ],
  [{ command: '' }, '`command` must be a string'],
  [{ command, args: '--secret' }, '`args` must be a list'],
  [{ command, env: { PORT: 80 } }, '`env` must be an object of strings'],
  [{ command, inheritEnv: 'KEY' }, '`inheritEnv` must be true or false, or a list'],
])('fails the boot on the server %j, and quotes no value', async (search, problem) => {
  const { message } = await failureOf(compile({ servers: { search } }));
  expect(message).toContain(`Cannot configure McpClientModule's server "search": `);
  expect(message).toContain(problem);
  expect(message).not.toContain('secret');
});

it('reports every problem of the module at once', async () => {
  await expect(compile({ server: {} })).rejects.toThrow(
    /`server` is not an option[^]*`servers` must be/,
  );
  await expect(compile(undefined)).rejects.toThrow('`servers` must be an object');
});

it('refuses forRootAsync without a factory', () => {
  expect(() => McpClientModule.forRootAsync({ useValue: {} } as any)).toThrow(
    /needs exactly one of `useFactory`[^]*`useValue` is not an option/,
  );
});

it('checks the options of createMcpClient and of a call', async () => {
  expect(() => createMcpClient({ url, required: true } as any)).toThrow(
    '`required` is not an option',
  );
  await expect(createMcpClient({ command }).ping({ onprogress() {} } as any)).rejects.toThrow(
    '`onprogress` is not an option. Use one of: timeoutMs, signal, onProgress.',
  );
});

it('names a client after its host or its command', () => {
  expect(createMcpClient({ url: new URL('http://127.0.0.1:8/mcp?key=a') }).name).toBe(
    '127.0.0.1:8',
  );
  expect(createMcpClient({ command: '/opt/bin/files' }).name).toBe('files');
});
