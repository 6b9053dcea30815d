import type { JSONRPCMessage, ReadBuffer, Transport } from '@modelcontextprotocol/client';
import type { Logger } from '@nestjs/common';
import { spawn, type ChildProcessWithoutNullStreams as Child } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import type { Sdk } from '../connection/sdk.js';
import { settlesWithin } from '../connection/waiting.js';
import { maxMessageBytesOf, ReplyBacklog, sentTooMuch } from '../limits.js';
import type { McpStdioServerOptions } from '../options.interface.js';
import { childEnvironment } from './child-environment.js';
import { forEachLine } from './for-each-line.js';
import type { Link } from './link.interface.js';

const HAS_GROUPS = process.platform !== 'win32';
/** The wait after each step of a stop: the end of stdin, SIGTERM, SIGKILL. */
const GRACE_MS = 2_000;

/**
 * A server in a child process. The SDK's transport starts the server twice to learn its era, and
 * signals only the process that it started, which for `npx` or `uvx` is not the server.
 */
export class StdioLink implements Link, Transport {
  readonly transport = this;
  ending?: string;
  onclose?: Transport['onclose'];
  onerror?: Transport['onerror'];
  onmessage?: Transport['onmessage'];
  private child?: Child;
  /** Settles when the child has exited and no process holds its pipes. */
  private gone?: Promise<unknown>;
  private stopping?: Promise<void>;
  private readonly maxBytes: number;
  private readonly replies: ReplyBacklog;

  constructor(
    private readonly sdk: Sdk,
    private readonly options: McpStdioServerOptions,
    private readonly logger: Logger,
  ) {
    this.maxBytes = maxMessageBytesOf(options);
    this.replies = new ReplyBacklog(this.maxBytes, (ending) => this.fail(ending));
  }

  // The SDK knows a stdio transport by these two properties.
  get pid(): number | undefined {
    return this.child?.pid;
  }

  get stderr(): Readable | undefined {
    return this.child?.stderr;
  }

  async start(): Promise<void> {
    if (this.stopping) throw new Error('the client was closed');
    const { command, args = [], cwd } = this.options;
    const env = childEnvironment(this.options);
    const child = spawn(command, args, { cwd, env, detached: HAS_GROUPS, windowsHide: true });
    child.on('error', (error) => this.onerror?.(error));
    if (child.pid === undefined) {
      const [{ code }] = await once(child, 'error');
      throw new Error(
        `its command could not be started (${code}). Check \`cwd\`, and that \`command\` is one executable, with its arguments in \`args\``,
      );
    }

    this.child = child;
    const gone = (this.gone = new Promise((resolve) => child.once('close', resolve)));
    child.once('exit', (code, signal) => {
      this.fail(
        signal ? `its process was ended by ${signal}` : `its process exited with code ${code}`,
      );
    });
    const buffer = new this.sdk.ReadBuffer({ maxBufferSize: this.maxBytes });
    child.stdout.on('data', (chunk: Buffer) => this.read(buffer, chunk));
    child.stdout.once('end', () => {
      // An exit usually follows, which says more.
      void settlesWithin(gone, GRACE_MS).then(() => this.fail('its process closed its stdout'));
    });
    forEachLine(child.stderr, (line) => this.logger.log(line));
    for (const pipe of child.stdio) pipe?.on('error', (error) => this.onerror?.(error));
  }

  async send(message: JSONRPCMessage): Promise<void> {
    // A write to a child that has died is answered by `onclose`, which can say how it died.
    const line = this.sdk.serializeMessage(message);
    const write = (): Promise<unknown> =>
      new Promise((done) => this.child?.stdin.write(line, done));
    void ('method' in message ? write() : this.replies.add(message, write));
  }

  close(): Promise<void> {
    return (this.stopping ??= this.stop([undefined, 'SIGTERM', 'SIGKILL']));
  }

  private read(buffer: ReadBuffer, chunk: Buffer): void {
    try {
      buffer.append(chunk);
    } catch {
      return this.fail(sentTooMuch('message', this.maxBytes));
    }
    for (;;) {
      try {
        const message = buffer.readMessage();
        if (message === null) return;
        this.onmessage?.(message);
      } catch (error) {
        // A line of JSON that is no message, such as a log entry.
        this.onerror?.(error as Error);
      }
    }
  }

  private fail(ending: string): void {
    if (this.stopping) return;
    this.ending = ending;
    this.logger.warn(`Disconnected: ${ending}.`);
    this.stopping = this.stop(['SIGKILL']);
  }

  private async stop(steps: (NodeJS.Signals | undefined)[]): Promise<void> {
    const { child, gone } = this;
    if (child && gone) {
      child.stdin.end();
      for (const signal of steps) {
        if (signal) kill(child, signal);
        if (await settlesWithin(gone, GRACE_MS)) break;
      }
      // Whatever the server started and left behind.
      kill(child, 'SIGKILL');
      for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
    }
    this.onclose?.();
  }
}

function kill(child: Child, signal: NodeJS.Signals): void {
  try {
    if (HAS_GROUPS && child.pid) process.kill(-child.pid, signal);
    else child.kill(signal);
  } catch {
    // No process is left in the group.
  }
}
