import { spawn, type ChildProcessWithoutNullStreams as Child } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import type { JSONRPCMessage, ReadBuffer, Transport } from '@modelcontextprotocol/client';
import type { Logger } from '@nestjs/common';
import type { Sdk } from '../connection/sdk.js';
import { settlesWithin } from '../connection/waiting.js';
import { getMaxMessageBytes, ReplyBacklog, describeOversized } from '../limits.js';
import type { McpStdioServerOptions } from '../options.interface.js';
import type { Link } from './link.interface.js';

const HAS_GROUPS = process.platform !== 'win32';
/** The wait after each step of a stop: the end of stdin, SIGTERM, SIGKILL. */
const GRACE_MS = 2_000;

/**
 * Runs a server as a child process. The SDK's transport is not used: it starts the server twice to
 * detect its protocol era, and signals only its direct child, which for `npx` or `uvx` is not the
 * server.
 */
export class StdioLink implements Link, Transport {
  readonly transport = this;
  endReason?: string;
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
    this.maxBytes = getMaxMessageBytes(options);
    this.replies = new ReplyBacklog(this.maxBytes, (reason) => this.fail(reason));
  }

  // The SDK recognises a stdio transport by these two properties.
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
      // Wait for the exit that usually follows, which gives a better error message.
      void settlesWithin(gone, GRACE_MS).then(() => this.fail('its process closed its stdout'));
    });
    forEachLine(child.stderr, (line) => this.logger.log(line));
    for (const pipe of child.stdio) pipe?.on('error', (error) => this.onerror?.(error));
  }

  async send(message: JSONRPCMessage): Promise<void> {
    // A failed write is ignored here. `onclose` reports it, and can say how the child died.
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
      return this.fail(describeOversized('message', this.maxBytes));
    }
    for (;;) {
      try {
        const message = buffer.readMessage();
        if (message === null) return;
        this.onmessage?.(message);
      } catch (error) {
        // The line is JSON but not a JSON-RPC message, such as a log entry.
        this.onerror?.(error as Error);
      }
    }
  }

  private fail(reason: string): void {
    if (this.stopping) return;
    this.endReason = reason;
    this.logger.warn(`Disconnected: ${reason}.`);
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
      // Kill any process that the server started and left running.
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

const HARMLESS = /^(PATH|HOME|LANG|LANGUAGE|LC_[A-Z]+|TZ|TMPDIR|TMP|TEMP)$/;
const HARMLESS_ON_WINDOWS =
  /^(PATH|PATHEXT|COMSPEC|SYSTEMROOT|SYSTEMDRIVE|WINDIR|PROGRAMFILES|USERPROFILE|HOMEDRIVE|HOMEPATH|APPDATA|LOCALAPPDATA|TMP|TEMP)$/i;

/** The environment of a child process. It leaves out the app's secrets unless `inheritEnv` asks. */
function childEnvironment({ env, inheritEnv }: McpStdioServerOptions): NodeJS.ProcessEnv {
  const harmless = process.platform === 'win32' ? HARMLESS_ON_WINDOWS : HARMLESS;
  const names = [
    ...Object.keys(process.env).filter((name) => inheritEnv === true || harmless.test(name)),
    ...(typeof inheritEnv === 'object' ? inheritEnv : []),
  ];
  return { ...Object.fromEntries(names.map((name) => [name, process.env[name]])), ...env };
}

const MAX_PENDING = 64 * 1024;

/**
 * Calls `receive` with each non-blank line, and splits a very long one. Node's `readline` would
 * buffer an endless line until the app ran out of memory.
 */
function forEachLine(input: Readable, receive: (line: string) => void): void {
  let pending = '';
  const take = (text: string): void => {
    const lines = (pending + text).split(/[\r\n]/);
    pending = lines.at(-1)!.length > MAX_PENDING ? '' : lines.pop()!;
    for (const line of lines) if (line.trim()) receive(line);
  };
  input.setEncoding('utf8').on('data', take);
  input.on('close', () => take('\n'));
}
