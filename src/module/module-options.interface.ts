import type { CanActivate, FactoryProvider, ModuleMetadata, Type } from '@nestjs/common';
import type { McpAuthorizer } from '../authorization/authorizer.js';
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
   * The app's guards that also decide what a caller is shown. They get no params, query or body, so
   * name only those that decide from the user and metadata.
   */
  visibilityGuards?: readonly (Type<CanActivate> | CanActivate)[];
}

export interface McpModuleOptions extends McpStaticOptions, McpServerOptions {}

export interface McpModuleAsyncOptions extends McpStaticOptions {
  inject?: FactoryProvider['inject'];
  useFactory: (...dependencies: never[]) => McpServerOptions | Promise<McpServerOptions>;
}
