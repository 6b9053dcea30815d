import type { ServerContext, ServerExtension } from '@modelcontextprotocol/server';
import type { Caller } from '../authorization/caller.js';
import type { Failure } from '../common/failure.js';
import type { Platform } from '../platforms/platform.interface.js';
import type { CallOutcome, CallRequest } from './invoke.js';
import type { Server } from './server.interface.js';

/** What the protocol offers to a feature that serves methods of its own. */
export interface ProtocolBridge {
  getCaller(context: ServerContext): Caller;
  /** Calls a tool as the sender of the request at hand. */
  invoke(context: ServerContext, request: CallRequest<'tool'>): Promise<CallOutcome<'tool'>>;
}

/** What a feature adds to a running server, beside its steps. `module/features.ts` loads them. */
export interface Feature {
  /** `platform` is absent in an application context, which serves no HTTP. */
  start?(platform: Platform | undefined): void | Promise<void>;
  /** Runs after the server's last call has ended. Work in the background gets `graceMs` more. */
  close?(graceMs: number): Promise<void>;
  /** Extensions of the SDK. By default, only clients on the 2026 revision get them. */
  sdkExtensions?(bridge: ProtocolBridge): ServerExtension[];
  /** Whether 2025 clients get those extensions too. */
  readonly extendsLegacyEra?: boolean;
  /** Refuses an admitted message that one of those extensions forbids, and the SDK would accept. */
  checkMessage?(method: unknown, params: Readonly<Record<string, unknown>>): Failure | undefined;
  /** The tools that one of those extensions' messages is about, for the authorizer. */
  toolsNamedBy?(method: unknown, params: Readonly<Record<string, unknown>>): string[];
}

/** What a feature is made from. */
export type FeatureParts = Pick<Server, 'settings' | 'catalog' | 'store'>;
