import type { Client, Transport, VersionNegotiationOptions } from '@modelcontextprotocol/client';
import { Logger } from '@nestjs/common';
import { getMaxMessageBytes } from '../limits.js';
import { McpClientError } from '../mcp-client.error.js';
import type { ServerOptions } from '../options.interface.js';
import { httpLink } from '../transports/http.link.js';
import type { Link } from '../transports/link.interface.js';
import { StdioLink } from '../transports/stdio.link.js';
import { limitLists } from './limit-lists.js';
import { describeError, readErrorDetails } from './describe-error.js';
import { loadSdk, type Sdk } from './sdk.js';
import { unlessAborted } from './waiting.js';

const CLIENT_INFO = { name: 'nestjs-mcp-controllers', version: '1.0.0' };
const MAX_PAGES = 1_000;
/** Some 2025-era stdio servers never answer a request that comes before `initialize`. */
const STDIO_PROBE_MS = 10_000;

interface Established {
  sdk: Sdk;
  client: Client;
  link: Link;
}

/** One attempt to connect and, if it succeeds, that connection until its end. */
export class ClientConnection {
  readonly established: Promise<Established>;
  /** The number of calls that are using this connection. */
  calls = 0;
  private readonly attempt = new AbortController();
  private readonly logger: Logger;
  private state: Client | 'connecting' | 'failed' = 'connecting';
  private link?: Link;
  private closing?: Promise<void>;

  constructor(
    private readonly name: string,
    private readonly options: ServerOptions,
    private readonly timeoutMs: number,
  ) {
    this.logger = new Logger(`McpClient ${name}`);
    this.established = this.establish();
  }

  /** Whether a new call may use it. */
  get isUsable(): boolean {
    if (typeof this.state === 'string') return this.state === 'connecting';
    return this.state.transport !== undefined;
  }

  close(): Promise<void> {
    this.attempt.abort(new Error('the client was closed'));
    return (this.closing ??= this.link?.close() ?? Promise.resolve());
  }

  private async establish(): Promise<Established> {
    const giveUp = (): void => this.attempt.abort(new Error(`no answer in ${this.timeoutMs} ms`));
    const timer = setTimeout(giveUp, this.timeoutMs);
    try {
      const established = await unlessAborted(this.negotiate(), this.attempt.signal);
      this.state = established.client;
      return established;
    } catch (error) {
      this.state = 'failed';
      const problem = `is unavailable: ${describeError(this.link?.endReason ?? error)}`;
      throw new McpClientError(this.name, 'unavailable', problem, readErrorDetails(error));
    } finally {
      clearTimeout(timer);
    }
  }

  private async negotiate(): Promise<Established> {
    const sdk = await loadSdk();
    const chosen = this.options.sdkOptions?.versionNegotiation;
    if (chosen) return this.connect(sdk, chosen);
    if (this.options.url !== undefined) return this.connect(sdk, { mode: 'auto' });

    const probe = { timeoutMs: Math.min(STDIO_PROBE_MS, this.timeoutMs / 2) };
    try {
      return await this.connect(sdk, { mode: 'auto', probe });
    } catch (error) {
      // Other 2025-era servers exit when a request comes before `initialize`. Start again without
      // it.
      if (this.link?.endReason === undefined) throw error;
      await this.link.close();
      return this.connect(sdk, { mode: 'legacy' });
    }
  }

  private async connect(
    sdk: Sdk,
    versionNegotiation: VersionNegotiationOptions,
  ): Promise<Established> {
    const { options, logger } = this;
    const client = new sdk.Client(options.clientInfo ?? CLIENT_INFO, {
      listMaxPages: MAX_PAGES,
      logger: { warn: (...parts) => logger.warn(describeError(parts.join(' '))) },
      ...options.sdkOptions,
      versionNegotiation,
    });
    limitLists(client, getMaxMessageBytes(options));
    await options.setup?.(client);

    this.attempt.signal.throwIfAborted();
    const link =
      options.url === undefined ? new StdioLink(sdk, options, logger) : httpLink(sdk, options);
    this.link = link;
    await client.connect(link.transport, { timeout: this.timeoutMs });
    if (client.getProtocolEra() === 'modern') assumeComplete(link.transport);
    return { sdk, client, link };
  }
}

/**
 * Fills in a missing `resultType`. The protocol says that it means "complete", but the SDK refuses
 * it.
 */
function assumeComplete(transport: Transport): void {
  const deliver = transport.onmessage;
  transport.onmessage = (message, extra) => {
    if ('result' in message) message.result.resultType ??= 'complete';
    deliver?.(message, extra);
  };
}
