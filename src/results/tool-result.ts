import { STATUS_CODES } from 'node:http';
import type { ContentBlock } from '@modelcontextprotocol/server';
import type { Tool } from '../catalog/catalog.interface.js';
import { Failure, type ErrorBody } from '../common/failure.js';
import type { AppResponse } from '../dispatch/collect-response.js';
import { partsOf } from '../interfaces/mcp-result.js';
import type { Settings } from '../options/settings.js';
import { checkResultSize, didRun, report } from './call-failures.js';
import { payloadOf, toJsonPayload, type JsonPayload, type Payload } from './payload.js';
import { failureOfBody } from './response-failure.js';
import type { ToolSuccess } from './tool-success.js';

const TABLE_TYPE = /^\s*text\/csv/i;

/** Makes a tool's result of the app's successful response. */
export async function toolResultOf(
  sent: AppResponse,
  tool: Tool,
  settings: Settings,
): Promise<ToolSuccess> {
  const { fileName, response } = sent.header('content-disposition')
    ? (await import('./download.js')).readDownload(sent)
    : { fileName: undefined, response: sent };
  const parts = partsOf(response.dispatch.returned?.value);
  if (parts?.failure) throw toHandlerFailure(parts.failure, tool, settings);

  const { checkOutput, outputSchema } = tool.signature;
  const isData = tool.handler.kind === 'standalone' || outputSchema !== undefined;
  const payload =
    parts && !parts.structured ? undefined : payloadOf(response, isData && response === sent);
  const json = payload?.kind === 'json' ? payload : undefined;

  // A schema from @SerializeOptions() may be the class's, and says nothing of a file or of no body.
  if (checkOutput && (json ?? tool.options.output))
    await holdToOutput(json, response, tool, settings);
  if (parts) {
    const { batch } = response.dispatch;
    checkResultSize(parts.blocks, settings, { text: json?.text, outcome: didRun(tool), batch });
  }

  const ownBlocks = parts?.blocks ?? [];
  const blocks =
    json || ownBlocks.length > 0 ? ownBlocks : [toBlock(payload, response, tool, fileName)];
  return {
    // Clients insist on structured content from a tool that has an output schema.
    json: json ?? (outputSchema && toJsonPayload(null)),
    blocks,
    notices: fileName ? [`The file is named ${JSON.stringify(fileName)}.`] : undefined,
    isTable: !json && TABLE_TYPE.test(response.contentType),
    source: { response, json, blocks },
  };
}

/** For `McpResult.failure()`. */
function toHandlerFailure(error: ErrorBody, tool: Tool, settings: Settings): Failure {
  const blocks = [{ type: 'text', text: JSON.stringify({ error }) }];
  checkResultSize(blocks, settings, { outcome: didRun(tool) });
  return new Failure({ error });
}

async function holdToOutput(
  json: JsonPayload | undefined,
  response: AppResponse,
  tool: Tool,
  settings: Settings,
): Promise<void> {
  const { outputCheck, thrown } = response.dispatch;
  let mismatch = outputCheck?.mismatch;
  if (!json) mismatch ??= 'it is not JSON';
  else if (!outputCheck) mismatch = await tool.signature.checkOutput!(json.value);
  if (mismatch === undefined) return;
  // Some filters answer every exception with 200, a guard's refusal too.
  if (thrown) throw failureOfBody(response, tool, settings);

  report(new Error(`Its result does not fit \`output\`: ${mismatch}`), tool, settings);
  const message = `The result does not fit the tool's output schema, and is withheld. ${didRun(tool)}`;
  throw Failure.of(500, 'output_mismatch', message);
}

/** The content block for a response that is not JSON. */
function toBlock(
  payload: Payload | undefined,
  { status }: AppResponse,
  { info }: Tool,
  fileName: string | undefined,
): ContentBlock {
  if (payload?.kind === 'text') return { type: 'text', text: payload.text };
  if (payload?.kind !== 'bytes') {
    const line =
      info.kind === 'standalone' ? 'Done.' : `Done: ${status} ${STATUS_CODES[status] ?? 'OK'}.`;
    return { type: 'text', text: line };
  }
  const { base64, mimeType } = payload;
  const [type] = mimeType.split('/');
  if (type === 'image' || type === 'audio') return { type, data: base64, mimeType };
  const uri = `mcp-result://${info.name}${fileName ? `/${escape(fileName)}` : ''}`;
  return { type: 'resource', resource: { uri, mimeType, blob: base64 } };
}
