import type { CanActivate, ModuleMetadata, Type } from '@nestjs/common';
import type { McpAuthorizer } from '../authorization/authorizer.js';
import type { AsyncOptionsSource } from '../common/async-options.js';
import type { McpServerOptions } from '../options/server-options.interface.js';

/** The options that Nest needs before any provider exists. */
export interface McpStaticOptions {
  /** Tells several servers apart. @default 'default' */
  id?: string;
  /** The modules that the authorizer, or the factory, needs. */
  imports?: ModuleMetadata['imports'];
  /** Without it, the app's `{ provide: McpAuthorizer }` serves the default server. */
  authorizer?: Type<McpAuthorizer> | McpAuthorizer;
  /**
   * Guards of the app that also decide which entries a caller sees. They get no params, query or
   * body, so list only guards that decide from the user and metadata.
   */
  visibilityGuards?: readonly (Type<CanActivate> | CanActivate)[];
}

export interface McpModuleOptions extends McpStaticOptions, McpServerOptions {}

/** A class for `useClass` or `useExisting`. */
export interface McpOptionsFactory {
  createMcpOptions(): McpServerOptions | Promise<McpServerOptions>;
}

export interface McpModuleAsyncOptions
  extends McpStaticOptions, AsyncOptionsSource<McpServerOptions, McpOptionsFactory> {}
