import type {
  AuthProvider,
  Client,
  ClientOptions,
  FetchLike,
  Implementation,
  OAuthClientProvider,
} from '@modelcontextprotocol/client';
import type { ModuleMetadata } from '@nestjs/common';
import type { AsyncOptionsSource } from '../common/async-options.js';

interface CommonOptions {
  /**
   * The time limit for one call, including the time to connect.
   * @default 60_000
   */
  timeoutMs?: number;
  /**
   * The size limit for one message from the server, and for all pages of one list together.
   * @default 64 MiB
   */
  maxMessageBytes?: number;
  /** The name and version that this client reports to the server. */
  clientInfo?: Implementation;
  /** Options of the SDK's client, such as `capabilities` and `versionNegotiation`. */
  sdkOptions?: ClientOptions;
  /** Runs on each new SDK client before it connects. Register request handlers here. */
  setup?: (client: Client) => unknown;
}

type HeaderValues = Record<string, string>;

/** A server that is reached over Streamable HTTP. */
export interface McpHttpServerOptions extends CommonOptions {
  url: string | URL;
  /** Sent only to the origin of `url`. A function runs for every request. */
  headers?: HeaderValues | (() => HeaderValues | Promise<HeaderValues>);
  /** One of the SDK's OAuth providers, or your own. */
  authProvider?: AuthProvider | OAuthClientProvider;
  /** Replaces the global `fetch`. It must honour `signal` and `redirect`. */
  fetch?: FetchLike;
  command?: never;
}

/** A server that runs as a child process. */
export interface McpStdioServerOptions extends CommonOptions {
  /** An executable, started without a shell. */
  command: string;
  args?: readonly string[];
  cwd?: string;
  /** Variables to set. `undefined` leaves one unset. */
  env?: Record<string, string | undefined>;
  /** More of this process's variables to pass on, or `true` for all, secrets included. */
  inheritEnv?: readonly string[] | boolean;
  url?: never;
}

export type ServerOptions = McpHttpServerOptions | McpStdioServerOptions;

export type McpClientOptions = ServerOptions & {
  /** The server's name in errors and logs. The default is its host or its command. */
  name?: string;
};

export interface McpClientModuleOptions {
  servers: Record<
    string,
    ServerOptions & {
      /**
       * Fail the boot when this server cannot be reached.
       * @default false
       */
      required?: boolean;
    }
  >;
}

/** A class for `useClass` or `useExisting`. */
export interface McpClientOptionsFactory {
  createMcpClientOptions(): McpClientModuleOptions | Promise<McpClientModuleOptions>;
}

export interface McpClientModuleAsyncOptions
  extends
    Pick<ModuleMetadata, 'imports'>,
    AsyncOptionsSource<McpClientModuleOptions, McpClientOptionsFactory> {
  /** The servers for `@InjectMcpClient()`: Nest must know its tokens before the factory runs. */
  names?: readonly string[];
}
