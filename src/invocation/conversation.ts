import type {
  ElicitRequestFormParams,
  ElicitResult,
  InputRequiredResult,
} from '@modelcontextprotocol/server';
import type { Entry } from '../catalog/catalog.interface.js';
import type { Dispatch, HandlerClient } from '../dispatch/dispatch.js';

/** Ends a call until the user has answered. The client then sends the call again. */
export class Question extends Error {
  constructor(readonly result: InputRequiredResult) {
    super('The user must answer first.');
  }
}

export interface Progress {
  readonly progress: number;
  readonly total?: number | undefined;
  readonly message?: string | undefined;
}

/** What the server signed when it last asked a question in this call. */
export interface EarlierRound {
  /** Different for each question, so that an answer can be used only once. */
  readonly nonce: string;
  readonly issuedAt: number;
  /** Whatever a step gave to `remember`. */
  readonly [fact: string]: unknown;
}

/** Takes the client's place, for a handler that goes on after its request has been answered. */
export interface ClientStandIn {
  progress(progress: Progress): void;
  /** Resolves once the user has answered. */
  ask(key: string, question: ElicitRequestFormParams): Promise<ElicitResult>;
}

/** What passes between one call and the client. The protocol provides it. */
export interface Conversation extends HandlerClient {
  /** Whether the client can put a question to its user. */
  readonly canAsk: boolean;
  /** Equal for two calls only if their server, caller, entry and arguments are equal. */
  readonly callHash: string;
  /** Whether the client declares this extension of the protocol. */
  supports(extension: string): boolean;
  /** `invalid` for a state that is forged, has expired or belongs to another call. */
  readEarlierRound(): Promise<EarlierRound | 'invalid' | undefined>;
  /** The answer that came with this request. */
  answerTo(key: string): ElicitResult | undefined;
  /** Keeps facts for the next round, in case the handler asks a question. */
  remember(facts: Readonly<Record<string, unknown>>): void;
  /** Ends the call with a yes-or-no question, or with a `Failure` if the client cannot ask. */
  stopAndAsk(key: string, message: string): Promise<never>;
  /** Ends the call if the handler asked something, whatever the app answered afterwards. */
  stopIfHandlerAsked(dispatch: Dispatch): Promise<void>;
  handOverTo(standIn: ClientStandIn): void;
}

/** Makes the conversations of a request that leads to several calls. */
export interface Conversations {
  /** With the request's client. The user's answers hold only for this entry and an equal `subject`. */
  withClient(entry: Entry, subject: unknown): Conversation;
  /** For a call that the server makes itself. It sends no progress, gets no answers and is never a task. */
  forInnerCall(entry: Entry, args: unknown): Conversation;
}
