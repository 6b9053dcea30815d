import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { CallToolResult } from '@modelcontextprotocol/client';
import type { INestApplication } from '@nestjs/common';
import { McpClientError } from '../client/mcp-client.error.js';
import { getMcpCall } from '../dispatch/dispatch.js';
import { reachApp, refuse, type AppUnderTest } from './app-under-test.js';
import { downloadsUnder } from '../downloads/download-store.js';
import { checkCases } from './check-cases.js';
import { compareBodies, type Difference } from './compare-bodies.js';
import { createAppClient } from './create-test-client.js';
import { McpParityError } from './parity.error.js';
import type { McpParityCase, McpParityDifference, McpParityOptions } from './parity.interface.js';
import {
  toExpectedBody,
  readHttpAnswer,
  readToolAnswer,
  SUCCESS,
  type Answer,
} from './read-answers.js';
import { encodeBody } from './request-body.js';

/** The MCP request itself was refused, so there is no route body to compare. */
type Refused = Pick<Answer, 'status'>;

const HIDDEN = 'a hidden tool';
const isDenial = (status: unknown): status is number => status === 401 || status === 403;

/**
 * Sends each case as an HTTP request and as a tool call, one after the other. Rejects with an
 * `McpParityError` that holds every difference in status and body.
 */
export async function checkHttpParity(
  app: INestApplication,
  cases: readonly McpParityCase[],
  options: McpParityOptions = {},
): Promise<void> {
  const problems = checkCases(cases, options);
  if (problems.length > 0) refuse('checkHttpParity', problems.join(' '));
  const target = reachApp('checkHttpParity', app, options.server);

  const differences: McpParityDifference[] = [];
  for (const one of cases) {
    const headers = mergeHeaders(options.headers, one.headers);
    await options.reset?.();
    const http = await sendRequest(target, one, headers);
    await options.reset?.();
    const tool = await callTool(app.getHttpServer(), target, one, { ...options, headers });

    const name = one.name ?? `${one.tool} and ${getMethod(one)} ${one.request.url}`;
    const varying = [...(options.varying ?? []), ...(one.varying ?? [])];
    const found = [
      ...compareStatuses(tool.status, http.status, one.status),
      ...('body' in tool
        ? compareBodies(
            tool.body,
            toExpectedBody(http, tool, target.server.catalog.tools.get(one.tool)),
            varying,
          )
        : []),
    ];
    differences.push(...found.map((difference) => ({ case: name, ...difference })));
  }
  if (differences.length > 0) throw new McpParityError(differences);
}

const getMethod = ({ request }: McpParityCase): string => request.method?.toUpperCase() ?? 'GET';

const mergeHeaders = (...layers: (Record<string, string> | undefined)[]): Record<string, string> =>
  Object.fromEntries(layers.flatMap((layer) => [...new Headers(layer)]));

function compareStatuses(
  tool: Answer['status'],
  http: Answer['status'],
  expected: number | undefined,
): Difference[] {
  if (expected !== undefined && http !== expected) return [{ at: 'status', tool, http, expected }];
  const isSame =
    tool === http ||
    (tool === SUCCESS && Number(http) < 300) ||
    (tool === HIDDEN && isDenial(http));
  return isSame ? [] : [{ at: 'status', tool, http }];
}

async function sendRequest(
  { fetch, origin, server }: AppUnderTest,
  one: McpParityCase,
  headers: Record<string, string>,
): Promise<Answer> {
  const { url, body, headers: own } = one.request;
  const { timeoutMs = server.settings.limits.timeoutMs } =
    server.catalog.tools.get(one.tool)?.options ?? {};
  const all = mergeHeaders({ accept: 'application/json, */*;q=0.8' }, headers, own);
  const init = {
    method: getMethod(one),
    headers: all,
    body: await encodeBody(body, all),
    signal: AbortSignal.timeout(timeoutMs),
  };
  try {
    return await readHttpAnswer(await fetch(origin + url, init));
  } catch (error) {
    return { status: `no whole answer (${(error as Error).message})`, body: undefined };
  }
}

/** A file that the budget turned into a download URL is fetched, so that its bytes are compared. */
async function withLinkedFile(
  result: CallToolResult,
  { fetch, origin, server }: AppUnderTest,
): Promise<CallToolResult> {
  const [first, ...rest] = result.content;
  const [, token] = first?.type === 'resource_link' ? first.uri.split(downloadsUnder('')) : [];
  if (!token || first?.type !== 'resource_link') return result;
  const response = await fetch(origin + downloadsUnder(server.settings.path) + token, {});
  const blob = Buffer.from(await response.arrayBuffer()).toString('base64');
  const resource = { uri: first.uri, mimeType: response.headers.get('content-type')!, blob };
  return { ...result, content: [{ type: 'resource', resource }, ...rest] };
}

async function callTool(
  httpServer: Server,
  target: AppUnderTest,
  { tool, arguments: args }: McpParityCase,
  options: McpParityOptions,
): Promise<Answer | Refused> {
  let routeResponse: ServerResponse | undefined;
  const watch = (request: IncomingMessage, response: ServerResponse): void => {
    if (getMcpCall(request) && target.isOurs(request)) routeResponse = response;
  };
  const declared = target.server.catalog.tools.get(tool);
  // A standalone tool's route is private, so its status means nothing and is not compared.
  if (declared?.info.kind !== 'standalone') httpServer.on('request', watch);
  const client = createAppClient(target, options);
  try {
    const result = await client.callTool(tool, args);
    return readToolAnswer(await withLinkedFile(result, target), routeResponse?.statusCode);
  } catch (error) {
    if (!(error instanceof McpClientError)) throw error;
    if (isDenial(error.httpStatus)) return { status: error.httpStatus };
    // A hidden tool is answered like an unknown one, so only the list tells them apart.
    const listed = declared && (await client.listTools().catch(() => undefined));
    return { status: listed?.every(({ name }) => name !== tool) ? HIDDEN : error.message };
  } finally {
    httpServer.off('request', watch);
    await client.close();
  }
}
