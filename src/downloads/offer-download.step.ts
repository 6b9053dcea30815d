import type { ContentBlock } from '@modelcontextprotocol/server';
import { getResourceUrl } from '../authorization/oauth.js';
import { countCharacters, findBudget } from '../budget/fit-to-budget.step.js';
import type { Tool } from '../catalog/catalog.interface.js';
import { Failure } from '../common/failure.js';
import { logError } from '../common/log-error.js';
import { stripMediaParameters, isFileResponse, isMediaType } from '../common/media-type.js';
import type { NextStep, Step, ToolCall } from '../invocation/call.js';
import type { Settings } from '../options/settings.js';
import { checkResultSize, didRun } from '../results/call-failures.js';
import { getBlockText, type ToolSuccess } from '../results/tool-success.js';
import { hashText } from '../store/keys.js';
import { downloadsUnder, type DownloadStore } from './download-store.js';

interface OfferedFile {
  readonly name: string | undefined;
  readonly contentType: string;
  readonly bytes: Uint8Array;
}

type Link = Extract<ContentBlock, { type: 'resource_link' }>;

/** Nobody reads a text file of over `maxResultBytes` in parts, so its first part is only a glimpse. */
const GLIMPSE_BUDGET = 450;
/** The revision of the protocol that brought `resource_link`. Older clients refuse a result that has one. */
const FIRST_REVISION_WITH_LINKS = '2025-06-18';

/** Stores a file that is over the budget, or a write's result that is, and gives its URL. */
export class OfferDownload implements Step {
  readonly role = 'presentation';

  constructor(
    private readonly downloads: DownloadStore,
    private readonly settings: Settings,
  ) {}

  appliesTo(tool: Tool): boolean {
    return Boolean(findBudget(tool, this.settings));
  }

  async run(call: ToolCall, next: NextStep): Promise<ToolSuccess> {
    // A task's result is kept for much longer than a URL lasts.
    if (call.caller.transport === 'stdio' || call.beforeHandler) return next(call);
    const budget = findBudget(call.entry, this.settings) as number;
    const result = await next({ ...call, takesLargeText: true }).catch(async (error: unknown) => {
      throw await this.linkToEarlierResults(call, error, budget);
    });
    if (result.protocolResult) return result;
    const withLinks = await this.replaceBinaryFiles(call, result, budget);
    return countCharacters(result) > budget
      ? this.linkToWholeText(call, withLinks, budget)
      : withLinks;
  }

  /** The error of an `each` that stopped holds the results of the writes before, which the budget would cut. */
  private async linkToEarlierResults(
    call: ToolCall,
    error: unknown,
    budget: number,
  ): Promise<unknown> {
    if (!(error instanceof Failure) || error.error.code !== 'stopped') return error;
    const json = JSON.stringify(error.body);
    if (json.length <= budget) return error;
    const file = { name: undefined, contentType: 'application/json', bytes: Buffer.from(json) };
    const link = await this.store(call, file);
    if (!link) return error;
    const notice = [this.describe('The whole error', link), error.notice].join(' ').trim();
    return new Failure(error.body, { notice });
  }

  private async replaceBinaryFiles(
    call: ToolCall,
    result: ToolSuccess,
    budget: number,
  ): Promise<ToolSuccess> {
    let changed = result;
    for (const block of result.blocks) {
      if (
        block.type !== 'resource' ||
        !('blob' in block.resource) ||
        block.resource.blob.length <= budget
      )
        continue;
      const { blob, uri, mimeType = '' } = block.resource;
      const name =
        result.source?.fileName ?? /([^/]+\.\w+)$/.exec(uri.replace(/^.*?:\/\/[^/]*/, ''))?.[1];
      const link = await this.store(call, {
        name,
        contentType: mimeType,
        bytes: Buffer.from(blob, 'base64'),
      });
      if (!link) continue;
      const blocks = changed.blocks.flatMap((one) =>
        one === block ? toBlocks(link, call) : [one],
      );
      changed = {
        ...changed,
        blocks,
        notices: [this.describe('The file', link), ...(changed.notices ?? [])],
      };
    }
    return changed;
  }

  /** A read's JSON needs no link, since the agent can ask for any part of it again. */
  private async linkToWholeText(
    call: ToolCall,
    result: ToolSuccess,
    budget: number,
  ): Promise<ToolSuccess> {
    const { entry, selection = {} } = call;
    const { json, source } = result;
    const isFile =
      source &&
      isFileResponse(source.response.contentType, source.response.header('content-disposition'));
    const asksForPart = Object.keys(selection).length > 0;
    if (entry.info.readOnlyHint && (!isFile || asksForPart)) return result;

    const file = toTextFile(result);
    const link = await this.store(call, file);
    if (!link) {
      checkResultSize([], this.settings, {
        text: json?.text ?? joinTexts(result),
        outcome: didRun(entry),
      });
      return result;
    }
    const notice = this.describe(isFile ? 'The whole file' : 'The whole result', link);
    const isHuge = file.bytes.length > this.settings.limits.maxResultBytes;
    const room = Math.min(budget - notice.length - 1, isHuge ? GLIMPSE_BUDGET : Infinity);
    const blocks = [...result.blocks, ...toBlocks(link, call)];
    // Under a very small budget, only the link's own block has the URL.
    return room < budget / 3 && !isHuge && takesLinks(call)
      ? { ...result, blocks }
      : { ...result, blocks, download: { notice, budget: Math.max(room, 200) } };
  }

  /** `undefined` if the file cannot be stored. The result then stays as it is. */
  private async store({ caller, entry }: ToolCall, file: OfferedFile): Promise<Link | undefined> {
    const size = file.bytes.length;
    if (size > this.settings.limits.maxBinaryBytes) return undefined;
    const contentType = isMediaType(file.contentType)
      ? file.contentType
      : 'application/octet-stream';
    const { extension } = await import('mime-types');
    const name = file.name ?? `${entry.info.name}.${extension(contentType) || 'bin'}`;
    const account = hashText(caller.holdings.account.id).slice(0, 16);
    try {
      const token = await this.downloads.add(
        { name, contentType, size, account, agent: caller.grant.agent?.id },
        file.bytes,
      );
      if (!token) return undefined;
      const uri = downloadsUnder(getResourceUrl(this.settings, caller.request)) + token;
      return {
        type: 'resource_link',
        uri,
        name,
        mimeType: stripMediaParameters(contentType),
        size,
      };
    } catch (error) {
      logError('The store could not keep a download', error);
      return undefined;
    }
  }

  private describe(what: string, { uri, size }: Link): string {
    const seconds = Math.ceil(this.settings.confirmation.ttlMs / 1000);
    return `${what} (${size} bytes) is at ${uri} for ${seconds} s, and needs no credentials.`;
  }
}

const joinTexts = ({ blocks }: ToolSuccess): string =>
  blocks.flatMap((block) => getBlockText(block) ?? []).join('\n');

/** The app's own bytes where nothing in them is hidden, and otherwise what the agent may see. */
function toTextFile(result: ToolSuccess): OfferedFile {
  const { json, source } = result;
  const text = json?.text ?? joinTexts(result);
  const name = source?.fileName;
  if (
    source &&
    'text' in source.payload &&
    source.payload.text === text &&
    source.response.dispatch.handler.kind === 'route'
  ) {
    const { body, contentType } = source.response;
    return { name, contentType, bytes: typeof body === 'string' ? Buffer.from(body) : body };
  }
  const hasTexts = json && joinTexts(result) !== '';
  const whole = hasTexts ? `${text}\n${joinTexts(result)}` : text;
  const type = json && !hasTexts ? 'application/json' : 'text/plain';
  return { name, contentType: `${type}; charset=utf-8`, bytes: Buffer.from(whole) };
}

/** That revision also brought this header, so a client that sends none is older. */
const takesLinks = ({ caller }: ToolCall): boolean =>
  String(caller.headers['mcp-protocol-version'] ?? '') >= FIRST_REVISION_WITH_LINKS;

const toBlocks = (link: Link, call: ToolCall): ContentBlock[] => (takesLinks(call) ? [link] : []);
