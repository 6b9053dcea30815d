import { SERVER_INFO_META_KEY } from '@modelcontextprotocol/server';
import type { Caller } from '../authorization/caller.js';
import { builtInListings, resolveToolCall } from '../built-in-tools/built-in-tools.js';
import { isListed, SEARCH_TOOL } from '../catalog/built-in-names.js';
import type { Tool } from '../catalog/catalog.interface.js';
import { Failure } from '../common/failure.js';
import { isRecord } from '../common/objects.js';
import { jsonReply, refusalReply, type Reply } from '../common/reply.js';
import { invoke } from '../invocation/invoke.js';
import type { Server } from '../invocation/server.interface.js';
import { writeCallToolResult, type ToolSuccess } from '../results/tool-success.js';
import { readPlainRequest } from './plain-request.js';
import { hasHeaderParams, toServerInfo } from './sdk-server.js';
import { ToolList } from './tool-list.js';

const LIST_START = Buffer.from('{"result":{"tools":[');

/**
 * A fast path for plain `tools/call` and `tools/list` requests. It answers exactly as the SDK
 * would, but creates no Web `Request` or `Response`, and reuses serialised JSON. Everything else
 * goes to the SDK. A differential test checks that the two agree.
 */
export class DirectPath {
  private readonly modernFields: string;
  private readonly plainTools = new Map<Tool, boolean>();
  private list: ToolList | undefined;

  constructor(private readonly server: Server) {
    const meta = JSON.stringify({ [SERVER_INFO_META_KEY]: toServerInfo(server.settings) });
    this.modernFields = `"_meta":${meta}`;
  }

  /** Returns `undefined`, having run nothing, if the request must go to the SDK. */
  serve(caller: Caller, body: unknown): Promise<Reply> | Reply | undefined {
    const { server } = this;
    const { tools } = server.catalog;
    const request = tools.size > 0 && readPlainRequest(body, caller.headers);
    if (!request || (server.settings.sessions && !request.isModern)) return undefined;
    const { isModern, id, method, params } = request;
    const end = `},"jsonrpc":"2.0","id":${JSON.stringify(id)}}`;

    if (method === 'tools/list') {
      const modern = isModern
        ? `,"resultType":"complete","ttlMs":0,"cacheScope":"private",${this.modernFields}`
        : '';
      const { grant } = caller;
      const reply = (): Reply => {
        this.list ??= new ToolList(
          [...tools.values()].filter((one) => isListed(one, server.settings)),
        );
        const slices = this.list.slicesFor(grant);
        const builtIns = JSON.stringify(builtInListings(server, grant)).slice(1);
        const comma = slices.length > 0 && builtIns !== ']' ? ',' : '';
        const rest = Buffer.from(`${comma}${builtIns}${modern}${end}`);
        return jsonReply(200, Buffer.concat([LIST_START, ...slices, rest]));
      };
      return grant.needsVisibilityCheck ? grant.check(tools.values()).then(reply) : reply();
    }
    const { name, arguments: args = {} } = params;
    if (typeof name !== 'string' || !isRecord(args) || Object.hasOwn(args, '__proto__'))
      return undefined;
    const resolved = resolveToolCall(server, caller, name, args);
    let outcome: Promise<unknown>;
    if ('call' in resolved) {
      const tool = caller.grant.find(tools, resolved.call.name);
      if (!tool || !this.isPlain(tool)) return undefined;
      outcome = invoke(server, caller, resolved.call);
    } else if ('answer' in resolved && name === SEARCH_TOOL) outcome = resolved.answer();
    else return undefined;

    return outcome.then((result) => {
      if (result instanceof Failure && result.refusal) return refusalReply(result, body);
      const modern = isModern ? `,"resultType":"complete",${this.modernFields}` : '';
      return jsonReply(
        200,
        writeCallToolResult('{"result":{', result as ToolSuccess | Failure, modern + end),
      );
    });
  }

  /**
   * Whether a tool is a route that never talks to the client. Other tools need the SDK's checks.
   */
  private isPlain(tool: Tool): boolean {
    let isPlain = this.plainTools.get(tool);
    if (isPlain === undefined) {
      isPlain =
        tool.handler.kind === 'route' &&
        !tool.usesContext &&
        !this.server.steps.get(tool)!.some((step) => step.needsConversation) &&
        !hasHeaderParams(tool);
      this.plainTools.set(tool, isPlain);
    }
    return isPlain;
  }
}
