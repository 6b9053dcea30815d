import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { Caller } from '../authorization/caller.js';
import type { Entry } from '../catalog/catalog.interface.js';
import { abortError, Cancellation } from '../common/cancellation.js';
import type { EntryKind } from '../interfaces/entry-options.interface.js';
import type { Conversation, Conversations } from '../invocation/conversation.js';
import type { ProtocolBridge } from '../invocation/feature.interface.js';
import { invoke, type CallOutcome, type CallRequest } from '../invocation/invoke.js';
import type { Server } from '../invocation/server.interface.js';
import { WholeJob, type JobWork } from '../invocation/whole-job.js';
import { SdkConversation } from './conversation.js';
import { progressSenders } from './progress.js';

interface Connection {
  readonly era: 'modern' | 'legacy';
  readonly getCaller: (context: ServerContext) => Caller;
}

/** Turns the messages that one SDK server receives into calls. */
export class SdkCalls implements ProtocolBridge {
  private readonly getProgressSender = progressSenders();

  /** `negotiated` returns the capabilities that a 2025 client declared in `initialize`. */
  constructor(
    readonly server: Server,
    private readonly connection: Connection,
    private readonly negotiated: () => ClientCapabilities | undefined,
  ) {}

  getCaller(context: ServerContext): Caller {
    return this.connection.getCaller(context);
  }

  /** Runs `invoke` with this message's own cancellation and conversation. */
  invoke<Kind extends EntryKind>(
    context: ServerContext,
    request: CallRequest<Kind>,
  ): Promise<CallOutcome<Kind>> {
    const { caller, conversations } = this.open(context);
    const converse = (entry: Entry): Conversation =>
      conversations.withClient(entry, request.args ?? request.name);
    return invoke(this.server, caller, { converse, ...request });
  }

  /** The same for a message that leads to several calls. */
  runJob(context: ServerContext, work: JobWork): Promise<CallOutcome<'tool'>> {
    const { caller, conversations } = this.open(context);
    return WholeJob.run(this.server, caller, conversations, work);
  }

  private open(context: ServerContext): { caller: Caller; conversations: Conversations } {
    const { server } = this;
    const sender = this.getCaller(context);
    const caller = { ...sender, cancellation: cancellationFor(context, sender) };
    const isModern = this.connection.era === 'modern';
    const envelope = context.mcpReq.envelope as Record<string, ClientCapabilities> | undefined;
    const client = {
      sdk: context,
      capabilities: isModern ? envelope?.[CLIENT_CAPABILITIES_META_KEY] : this.negotiated(),
      hasExtensions: isModern,
      progressSender: () => this.getProgressSender(context, caller.outbox),
    };
    const conversations: Conversations = {
      withClient: (entry, subject) =>
        new SdkConversation({ server, caller, entry }, subject, client),
      forInnerCall: (entry, args) =>
        new SdkConversation({ server, caller, entry }, args, {
          ...client,
          sdk: toInnerContext(context),
          hasExtensions: false,
        }),
    };
    return { caller, conversations };
  }
}

/** The user's answers and the progress token belong to the request, and not to each call that it leads to. */
function toInnerContext(context: ServerContext): ServerContext {
  const _meta = { ...context.mcpReq._meta, progressToken: undefined };
  return {
    ...context,
    mcpReq: { ...context.mcpReq, _meta, inputResponses: undefined, requestState: () => undefined },
  };
}

/** Fires when the whole request is cancelled, or just this message of it. */
function cancellationFor({ mcpReq: { signal } }: ServerContext, sender: Caller): Cancellation {
  const cancellation = new Cancellation();
  const onAbort = (): void => cancellation.cancel(abortError('The call was cancelled.'));
  sender.cancellation.onCancel((reason) => cancellation.cancel(reason));
  if (signal.aborted) onAbort();
  else signal.addEventListener('abort', onAbort, { once: true });
  return cancellation;
}
