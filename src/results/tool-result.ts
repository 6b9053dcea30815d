import { STATUS_CODES } from 'node:http';
import type { ContentBlock } from '@modelcontextprotocol/server';
import type { Tool } from '../catalog/catalog.interface.js';
import { Failure, type ErrorBody } from '../common/failure.js';
import type { AppResponse } from '../dispatch/collect-response.js';
import { getResultParts } from '../interfaces/mcp-result.js';
import type { Settings } from '../options/settings.js';
import { checkResultSize, didRun, reportUnexpected } from './call-failures.js';
import { maskPayload, maskValue } from './mask-result.js';
import { readPayload, toJsonPayload, type Payload } from './payload.js';
import { isReplay, isSeeOther } from './response-failure.js';
import { describeHeaders, maskHeaders, readResponseHeaders } from './response-headers.js';
import type { ToolSuccess } from './tool-success.js';

const TABLE_TYPE = /^\s*text\/csv/i;
/** Models refuse any other image type, and with it the whole result. */
const IMAGE_TYPE = /^image\/(?:png|jpeg|gif|webp)$/i;
const REPLAYED =
  "The app's middleware gave this answer in place of the handler, as it does for an Idempotency-Key that it has seen. Do not repeat the call.";
const PARTIAL: Readonly<Record<number, string>> = {
  206: 'The app answered 206 Partial Content: this is only a part.',
  207: 'The app answered 207 Multi-Status: some items may have failed, so check each one.',
};

/** Converts the app's successful response to a tool's result. */
export async function toToolResult(
  sent: AppResponse,
  tool: Tool,
  settings: Settings,
): Promise<ToolSuccess> {
  const { fileName, response } = sent.header('content-disposition')
    ? (await import('./download.js')).readDownload(sent)
    : { fileName: undefined, response: sent };
  const parts = getResultParts(response.dispatch.returned?.value);
  if (parts?.failure) throw toHandlerFailure(parts.failure, tool, settings);

  const { checkOutput, outputSchema } = tool.signature;
  const isData = tool.handler.kind === 'standalone' || outputSchema !== undefined;
  const hasNoBody = (parts && !parts.structured) || isSeeOther(response);
  const own = hasNoBody ? EMPTY : readPayload(response, isData && response === sent);
  const ownHeaders = readResponseHeaders(response, tool);
  // A schema from @SerializeOptions() may be set on the class, so it applies only to JSON
  // responses.
  if (checkOutput && (own.kind === 'json' || tool.options.output))
    await enforceOutputSchema(own, response, tool, settings);

  const { payload, notices } = maskPayload(own, tool);
  const json = payload.kind === 'json' ? payload : undefined;
  if (parts) {
    const { holdings } = response.dispatch;
    checkResultSize(parts.blocks, settings, { text: json?.text, outcome: didRun(tool), holdings });
  }

  const headers = maskHeaders(ownHeaders, tool);
  const blocks =
    json || parts?.blocks.length
      ? (parts?.blocks ?? [])
      : [toBlock(payload, response, tool, fileName)];
  const about = [
    isReplay(response) && REPLAYED,
    PARTIAL[response.status],
    fileName && `The file is named ${JSON.stringify(fileName)}.`,
    ...notices,
    headers && describeHeaders(headers),
  ];
  return {
    // Clients insist on structured content from a tool that has an output schema.
    json: json ?? (outputSchema && toJsonPayload(null)),
    blocks: blocks.map((block) => withSafeImage(block, tool, fileName)),
    notices: about.filter((notice) => typeof notice === 'string'),
    headers,
    isEmpty: payload.kind === 'empty' && !parts?.blocks.length,
    isTable: !json && TABLE_TYPE.test(response.contentType),
    source: { response, fileName, payload: own, headers: ownHeaders ?? {} },
  };
}

const EMPTY: Payload = { kind: 'empty' };

/** For `McpResult.failure()`. */
function toHandlerFailure(
  { message, details }: ErrorBody,
  tool: Tool,
  settings: Settings,
): Failure {
  const error = {
    message,
    details: tool.masking.hidesKeys ? maskValue(details, tool.masking) : details,
  };
  const blocks = [{ type: 'text', text: JSON.stringify({ error }) }];
  checkResultSize(blocks, settings, { outcome: didRun(tool) });
  return new Failure({ error });
}

async function enforceOutputSchema(
  own: Payload,
  response: AppResponse,
  tool: Tool,
  settings: Settings,
): Promise<void> {
  const { outputCheck } = response.dispatch;
  let mismatch = outputCheck?.mismatch;
  if (own.kind !== 'json') mismatch ??= 'it is not JSON';
  else if (!outputCheck) mismatch = await tool.signature.checkOutput!(own.value);
  if (mismatch === undefined) return;

  reportUnexpected(new Error(`Its result does not fit \`output\`: ${mismatch}`), tool, settings);
  const message = `The result does not fit the tool's output schema, and is withheld. ${didRun(tool)}`;
  const headers = maskHeaders(readResponseHeaders(response, tool), tool);
  throw new Failure({ error: { status: 500, message, code: 'output_mismatch', headers } });
}

/** The content block for a response that is not JSON. */
function toBlock(
  payload: Payload,
  { status }: AppResponse,
  tool: Tool,
  fileName: string | undefined,
): ContentBlock {
  if (payload.kind === 'text') return { type: 'text', text: payload.text };
  if (payload.kind !== 'bytes') {
    const line =
      tool.info.kind === 'standalone'
        ? 'Done.'
        : `Done: ${status} ${STATUS_CODES[status] ?? 'OK'}.`;
    return { type: 'text', text: line };
  }
  const { base64, mimeType } = payload;
  const [type] = mimeType.split('/');
  if (type === 'image' || type === 'audio') return { type, data: base64, mimeType };
  return toFileBlock(base64, mimeType, tool, fileName);
}

const withSafeImage = (
  block: ContentBlock,
  tool: Tool,
  fileName: string | undefined,
): ContentBlock =>
  block.type === 'image' && !IMAGE_TYPE.test(block.mimeType)
    ? toFileBlock(block.data, block.mimeType, tool, fileName)
    : block;

function toFileBlock(
  blob: string,
  mimeType: string,
  { info }: Tool,
  fileName: string | undefined,
): ContentBlock {
  const uri = `mcp-result://${info.name}${fileName ? `/${escape(fileName)}` : ''}`;
  return { type: 'resource', resource: { uri, mimeType, blob } };
}
