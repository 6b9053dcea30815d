import type { Caller } from '../authorization/caller.js';
import type { Entry, Tool } from '../catalog/catalog.interface.js';
import type { Selection } from '../results/selection.interface.js';
import type { ToolSuccess } from '../results/tool-success.js';
import type { BoundArguments } from '../routing/target.js';
import type { Conversation } from './conversation.js';
import type { Server } from './server.interface.js';

export type Arguments = Readonly<Record<string, unknown>>;

/** One use of a tool, resource or prompt by a caller. A step passes on a changed copy. */
export interface Call<E extends Entry = Entry> {
  readonly server: Server;
  readonly caller: Caller;
  readonly entry: E;
  /** The arguments, as the agent sent them. */
  readonly args: Arguments;
  /** The arguments as the parts of a request. They are empty until the step `bindArguments`. */
  readonly bound: BoundArguments;
  /** The part of the result that the agent asked a built-in tool for. */
  readonly selection: Selection | undefined;
  /** Sentences to add to the result. */
  readonly notices: readonly string[];
  /** Absent when no messages can be sent to the client, as on the direct path. */
  readonly conversation: Conversation | undefined;
  /** How long the handler may take. */
  readonly timeoutMs: number;
  /** Set when a text file may be as large as a binary one, because it will be given as a link. */
  readonly takesLargeText: boolean;
  /** Runs after the route's guards and pipes. When it rejects, the handler is not entered. */
  readonly beforeHandler: (() => Promise<void>) | undefined;
  /** Makes the arguments fit for a person to read, such as by leaving out a file's content. */
  readonly showArguments: ((args: Record<string, unknown>) => Record<string, unknown>) | undefined;
}

export type ToolCall = Call<Tool>;

/** Runs the remaining steps, and then the handler. */
export type NextStep = (call: ToolCall) => Promise<ToolSuccess>;

export type StepRole = 'approval' | 'presentation';

/**
 * One stage of a tool's call. Like middleware, it may change the call before `next` and the result
 * after it. It stops the call by throwing a `Failure` or a `Question`.
 */
export interface Step {
  /** Asked once for each tool, at boot. */
  appliesTo(tool: Tool): boolean;
  /** Set if it speaks to the client, which the direct path cannot do. */
  readonly needsConversation?: boolean;
  /** Marks a step that a whole job does once for all its calls: asking the user, or fitting the result for the agent. */
  readonly role?: StepRole;
  run(call: ToolCall, next: NextStep): Promise<ToolSuccess>;
}

const UNBOUND: BoundArguments = { params: {}, query: '', body: undefined, headers: {} };

export function createCall<E extends Entry>(
  server: Server,
  caller: Caller,
  entry: E,
  given: Partial<Pick<Call, 'args' | 'selection' | 'notices' | 'conversation'>>,
  maxTimeMs = Infinity,
): Call<E> {
  return {
    server,
    caller,
    entry,
    args: given.args ?? {},
    bound: UNBOUND,
    selection: given.selection,
    notices: given.notices ?? [],
    conversation: given.conversation,
    timeoutMs: Math.min(entry.options.timeoutMs ?? server.settings.limits.timeoutMs, maxTimeMs),
    takesLargeText: false,
    beforeHandler: undefined,
    showArguments: undefined,
  };
}
