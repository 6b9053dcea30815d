import type { ElicitRequestFormParams, ElicitResult } from '@modelcontextprotocol/server';
import type { Caller } from '../authorization/caller.js';
import type { Tool } from '../catalog/catalog.interface.js';
import type { ToolSuccess } from '../results/tool-success.js';

export interface Progress {
  readonly progress: number;
  readonly total?: number | undefined;
  readonly message?: string | undefined;
}

/** Takes the client's place for a handler that runs in the background. */
export interface Background {
  /** Runs after the guards and pipes. When it rejects, the handler is not entered. */
  beforeHandler(this: void): Promise<void>;
  progress(progress: Progress): void;
  /** Resolves once the user has answered. */
  ask(key: string, question: ElicitRequestFormParams): Promise<ElicitResult>;
}

/** What a task needs of the call that starts it, or that it makes. */
export interface TaskHooks {
  readonly background?: Background;
  /** Sees the whole result, before it is shortened, and the arguments that follow its job. */
  onResult?(result: ToolSuccess, jobArguments: Readonly<Record<string, unknown>> | undefined): void;
}

/** Comes with a call, and learns which tool it reaches, as a built-in tool may stand between. */
export interface TaskOffer {
  /** Once it is, the call goes on without its client. */
  readonly isTaken?: boolean;
  /** Sentences to add to the result. */
  readonly notices?: readonly string[] | undefined;
  hooksFor(tool: Tool, caller: Caller): TaskHooks | undefined;
}

/** The tasks of a server that has a tool with `task`. */
export interface ServerTasks {
  start(): Promise<void>;
  /** Lets running tasks finish for `graceMs`, then records that their outcome is unknown. */
  close(graceMs: number): Promise<void>;
}
