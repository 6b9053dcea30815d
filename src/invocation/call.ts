import type { Caller } from '../authorization/caller.js';
import type { Entry } from '../catalog/catalog.interface.js';
import type { Dispatch, HandlerClient } from '../dispatch/dispatch.js';
import type { Failure } from '../results/failure.js';
import type { Server } from './server.interface.js';
import type { TaskHooks } from './task-hooks.interface.js';

export type Arguments = Readonly<Record<string, unknown>>;

/** One use of a tool, resource or prompt by a caller. */
export interface Call<E extends Entry = Entry> {
  readonly server: Server;
  readonly caller: Caller;
  readonly entry: E;
  readonly args: Arguments;
  readonly conversation: Conversation | undefined;
}

/** The user must answer first. `questions` is in the protocol's form. */
export class Asking {
  constructor(readonly questions: object) {}
}

/** The user's answer to a request for approval. `nonce` lets it be used once. */
export interface Approval {
  readonly isAccepted: boolean;
  readonly nonce: string;
  readonly issuedAt: number;
}

/** What passes between one call and the client. The protocol provides it. */
export interface Conversation extends HandlerClient {
  readonly task: TaskHooks | undefined;
  /** `invalid` for an answer that is forged, has expired or belongs to another call. */
  readApproval(): Promise<Approval | 'invalid' | undefined>;
  askApproval(question: string): Promise<Asking | Failure>;
  /** Carries the approval over to the next round of questions. */
  keepApproval(): void;
  /** Once the handler has run: what it still needs from the user, whatever it answered. */
  openQuestions(dispatch: Dispatch): Promise<Asking | Failure | undefined>;
}
