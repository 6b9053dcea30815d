import { STATUS_CODES } from 'node:http';
import { escape } from 'node:querystring';
import type { ContentBlock } from '@modelcontextprotocol/server';
import type { Tool } from '../catalog/catalog.interface.js';
import type { AppResponse } from '../dispatch/collect-response.js';
import { partsOf, type ResultParts } from '../interfaces/mcp-result.js';
import type { Settings } from '../options/settings.js';
import { asNamedText, fileNameOf } from './download.js';
import { didRun, Failure, report, sizeFailure } from './failure.js';
import { payloadOf, type Payload } from './payload.js';
import { failureOfBody } from './response-failure.js';
import { budgetOf } from './result-budget.js';
import { withNotices, type ToolSuccess } from './tool-success.js';

const TABLE_TYPE = /^\s*text\/csv/i;

/** What the steps of one result share. */
interface Source {
  readonly response: AppResponse;
  readonly tool: Tool;
  readonly settings: Settings;
  /** From an `McpResult`. */
  readonly parts: ResultParts | undefined;
  readonly payload: Payload | undefined;
  /** Of a download, where there is a budget. */
  readonly fileName: string | undefined;
}

/** Gives the result for the next step, or the failure that ends the call. */
type Step = (
  result: ToolSuccess,
  source: Source,
) => ToolSuccess | Failure | Promise<ToolSuccess | Failure>;

const reportOwnFailure: Step = (result, { parts, tool, settings }) => {
  if (!parts?.failure) return result;
  const failure = new Failure({ error: parts.failure });
  const blocks = [{ type: 'text', text: JSON.stringify(failure.body) }];
  return sizeFailure(blocks, settings, { outcome: didRun(tool) }) ?? failure;
};

const checkOutput: Step = (result, source) => {
  const { signature, options } = source.tool;
  // A schema from @SerializeOptions() may be the class's, and says nothing of a file or of no body.
  const applies = signature.checkOutput && (result.json ?? options.output);
  return applies ? holdToOutput(result, source) : result;
};

const holdToOutput: Step = async (result, { response, tool, settings }) => {
  const { json } = result;
  const { outputCheck, thrown } = response.dispatch;
  let mismatch = outputCheck?.mismatch;
  if (!json) mismatch ??= 'it is not JSON';
  else if (!outputCheck) mismatch = await tool.signature.checkOutput!(json.value);
  if (mismatch === undefined) return result;
  // Some filters answer every exception with 200, a guard's refusal too.
  if (thrown) return failureOfBody(response, tool, settings);
  report(new Error(`Its result does not fit \`output\`: ${mismatch}`), tool, settings);
  const message = `The result does not fit the tool's output schema, and is withheld. ${didRun(tool)}`;
  return Failure.of(500, 'output_mismatch', message);
};

const checkSize: Step = (result, { parts, response, tool, settings }) => {
  if (!parts) return result;
  const { batch } = response.dispatch;
  const about = { text: result.json?.text, outcome: didRun(tool), batch };
  return sizeFailure(result.blocks, settings, about) ?? result;
};

const describeOtherThanJson: Step = (result, source) => {
  if (result.json) return result;
  const { response, tool } = source;
  const blocks = result.blocks.length > 0 ? result.blocks : [blockOf(source)];
  const isTable = TABLE_TYPE.test(response.contentType);
  // Clients insist on structured content from a tool that has an output schema.
  return tool.signature.outputSchema
    ? { json: { kind: 'json', text: 'null', value: null }, blocks, isTable }
    : { blocks, isTable };
};

const nameFile: Step = (result, { fileName }) =>
  fileName ? withNotices(result, [`The file is named ${JSON.stringify(fileName)}.`]) : result;

const STEPS = [reportOwnFailure, checkOutput, checkSize, describeOtherThanJson, nameFile];

/** Makes a tool's result of a 2xx response. */
export async function toolResultOf(
  sent: AppResponse,
  tool: Tool,
  settings: Settings,
): Promise<ToolSuccess | Failure> {
  const fileName = budgetOf(tool, settings) ? fileNameOf(sent) : undefined;
  const response = (fileName && asNamedText(sent, fileName)) || sent;
  const parts = partsOf(response.dispatch.returned?.value);
  const isData = tool.handler.kind === 'standalone' || tool.signature.outputSchema !== undefined;
  const payload =
    parts && !parts.structured ? undefined : payloadOf(response, isData && response === sent);
  const source = { response, tool, settings, parts, payload, fileName };
  const json = payload?.kind === 'json' ? payload : undefined;
  let result: ToolSuccess | Failure = { json, blocks: parts?.blocks ?? [] };
  for (const step of STEPS) {
    const next: ReturnType<Step> = step(result, source);
    result = next instanceof Promise ? await next : next;
    if (result instanceof Failure) break;
  }
  return result;
}

function blockOf({
  payload,
  response: { status },
  tool: { info },
  fileName,
}: Source): ContentBlock {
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
