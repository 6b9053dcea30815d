import type { TestContext } from 'node:test';
import { request, type IncomingHttpHeaders } from 'node:http';
import type { CallToolResult } from '@modelcontextprotocol/client';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { McpModule, type McpModuleOptions } from 'nestjs-mcp-controllers';
import { authorizer, DEFINITIONS, NOTES, NotesModule, SECOND } from './app.js';

export const ADA = { authorization: 'Bearer ada' };
export const BOB = { authorization: 'Bearer bob' };

export const resultOf = ({ structuredContent }: CallToolResult): any =>
  (structuredContent as any)?.result;
export const errorOf = ({ content, isError }: CallToolResult): any =>
  isError && JSON.parse((content[0] as any).text).error;
export const namesOf = (entries: readonly { name: string }[]) =>
  entries.map(({ name }) => name).sort();

interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  /** The JSON body, or the last event of a stream. */
  readonly json: any;
}

export function send(url: string, body: unknown, headers: object = ADA): Promise<Answer> {
  const all = {
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    ...headers,
  };
  return new Promise((resolve, reject) => {
    request(url, { method: 'POST', headers: all, agent: false }, (response) => {
      let text = '';
      response.on('data', (chunk) => (text += chunk));
      response.on('end', () =>
        resolve({
          status: response.statusCode!,
          headers: response.headers,
          get json() {
            return JSON.parse([...text.matchAll(/^data: (.*)$/gm)].at(-1)?.[1] ?? text);
          },
        }),
      );
    })
      .on('error', reject)
      .end(JSON.stringify(body));
  });
}

export const rpc = (method: string, params?: object, id = 1) => ({
  jsonrpc: '2.0',
  id,
  method,
  params,
});
export const INITIALIZE = rpc('initialize', {
  protocolVersion: '2025-11-25',
  capabilities: {},
  clientInfo: { name: 'raw', version: '1' },
});

/** The notes app on a loopback port, with these options for its default server. */
export async function start(test: TestContext, options: McpModuleOptions = {}) {
  const mcp = McpModule.forRoot({ ...DEFINITIONS, imports: [NotesModule], authorizer, ...options });
  @Module({ ...NOTES, imports: [NotesModule, mcp, SECOND] })
  class Root {}
  const app = await NestFactory.create(Root, {
    logger: false,
    abortOnError: false,
    forceCloseConnections: true,
  });
  await app.listen(0, '127.0.0.1');
  let closed: Promise<void> | undefined;
  const close = () => (closed ??= app.close());
  test.after(close);

  const origin = await app.getUrl();
  const url = origin + (options.path ?? '/mcp');
  const post = (body: unknown, headers?: object) => send(url, body, headers);
  const call = async (name: string, args?: object, headers?: object): Promise<CallToolResult> =>
    (await post(rpc('tools/call', { name, arguments: args }), headers)).json.result;
  return { app, origin, url, close, post, call };
}
