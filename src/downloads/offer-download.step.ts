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

/** A text over `maxResultBytes` is too long to read part by part, so the agent gets only a short preview. */
const PREVIEW_BUDGET = 450;
/** The characters that are left for the result, however long the notice with the URL is. */
const MIN_BUDGET = 200;
/** The protocol revision that added `resource_link`. Older clients reject a result that has one. */
const FIRST_REVISION_WITH_LINKS = '2025-06-18';

/** When a file or a writing tool's result is over the budget, stores it and adds its URL to the result. */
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
    // stdio has no URLs. `beforeHandler` marks a task, whose result is kept longer than a URL lasts.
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

  /** When `each` stops, its error holds the results so far. If the budget will cut them, add a URL for the whole error. */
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
        one === block ? linkBlocksFor(link, call) : [one],
      );
      changed = {
        ...changed,
        blocks,
        notices: [this.describe('The file', link), ...(changed.notices ?? [])],
      };
    }
    return changed;
  }

  /** Adds a URL for a text file, or for a write's result. Other reads need none: the agent can repeat them. */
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
    const room = Math.min(budget - notice.length - 1, isHuge ? PREVIEW_BUDGET : Infinity);
    const blocks = [...result.blocks, ...linkBlocksFor(link, call)];
    // If the notice would take most of the budget, leave it out: the link has the URL too.
    return room < budget / 3 && !isHuge && supportsLinks(call)
      ? { ...result, blocks }
      : { ...result, blocks, download: { notice, budget: Math.max(room, MIN_BUDGET) } };
  }

  /** Returns `undefined` if the file cannot be stored. */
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

/** Uses the route's original bytes, unless something was hidden or redacted. Then it uses the masked text. */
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

/** The same revision made this header mandatory, so a client that omits it is treated as older. */
const supportsLinks = ({ caller }: ToolCall): boolean =>
  String(caller.headers['mcp-protocol-version'] ?? '') >= FIRST_REVISION_WITH_LINKS;

const linkBlocksFor = (link: Link, call: ToolCall): ContentBlock[] =>
  supportsLinks(call) ? [link] : [];
