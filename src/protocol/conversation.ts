import {
  inputRequired,
  inputResponse,
  isInputRequiredResult,
  ProtocolError,
  ProtocolErrorCode,
  type ClientCapabilities,
  type ElicitRequestFormParams,
  type ElicitResult,
  type InputRequests,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { HttpException, HttpStatus } from '@nestjs/common';
import type { Dispatch } from '../dispatch/dispatch.js';
import type {
  McpAnswer,
  McpCall,
  McpContext,
  McpQuestion,
} from '../interfaces/context.interface.js';
import type { McpRequest } from '../interfaces/request.interface.js';
import type { McpSchema } from '../interfaces/schema.interface.js';
import { NOT_RUN } from '../invocation/approval.js';
import { Asking, type Approval, type Call, type Conversation } from '../invocation/call.js';
import type { Background, Progress, TaskHooks } from '../invocation/task-hooks.interface.js';
import { Failure } from '../results/failure.js';
import { validate } from '../schema/validate.js';
import { EMPTY_FORM, formOf } from './form.js';
import type { ProgressSender } from './progress.js';
import { ProtocolFailure } from './protocol-error.js';
import { RequestStates, type RequestState } from './request-state.js';

type Question = Pick<ElicitRequestFormParams, 'message' | 'requestedSchema'>;

const CONFIRM = 'confirm';
const CANNOT_ASK =
  'This needs an answer from the user, and this client cannot ask for one: it needs elicitation';

/** Unwinds the handler. As an `HttpException`, it is not logged as a crash. */
const stopHandler = (): HttpException =>
  new HttpException('Waiting for the user.', HttpStatus.PRECONDITION_REQUIRED);

/** What passes between one run of a handler and the client: progress, questions and approval. */
export class SdkConversation implements Conversation {
  private readonly states: RequestStates;
  private readonly questions: InputRequests = {};
  private readonly answers: Record<string, ElicitResult> = {};
  private asked = 0;
  private approved = false;
  private usesSdk = false;
  private protocolError: ProtocolError | undefined;

  constructor(
    private readonly call: Pick<Call, 'server' | 'caller' | 'entry'>,
    args: unknown,
    private readonly sdk: ServerContext,
    private readonly client: ClientCapabilities | undefined,
    readonly task: TaskHooks | undefined,
    private readonly progressSender: () => ProgressSender,
  ) {
    this.states = new RequestStates(call, args);
  }

  get beforeHandler(): Conversation['beforeHandler'] {
    return this.task?.background?.beforeHandler;
  }

  contextFor(request: McpRequest, call: McpCall): McpContext {
    const sdk = (): ServerContext => {
      this.usesSdk = true;
      return this.sdk;
    };
    return {
      authorization: call.authorization,
      request,
      transport: this.call.caller.transport,
      get signal() {
        return call.signal;
      },
      get sdk() {
        return sdk();
      },
      progress: (progress, total, message) => this.progress({ progress, total, message }, call),
      ask: (question) => this.ask(question) as Promise<never>,
    };
  }

  /** A handler that works with the SDK may return its `inputRequired()`. Plain data never counts. */
  isQuestion(value: unknown): boolean {
    return this.usesSdk && isInputRequiredResult(value);
  }

  async openQuestions({ thrown, returned }: Dispatch): Promise<Asking | Failure | undefined> {
    if (this.usesSdk && thrown?.error instanceof ProtocolError) this.protocolError = thrown.error;
    if (this.protocolError) return new ProtocolFailure(this.protocolError);
    if (this.isQuestion(returned?.value)) return new Asking(returned!.value as object);
    return Object.keys(this.questions).length > 0 ? this.put(this.questions) : undefined;
  }

  async readApproval(): Promise<Approval | 'invalid' | undefined> {
    const state = await this.incomingState();
    if (!state || state === 'invalid') return state;
    const action = state.approved ? 'accept' : this.freshAnswer(CONFIRM)?.action;
    return action && { ...state, isAccepted: action === 'accept' };
  }

  askApproval(message: string): Promise<Asking | Failure> {
    return this.put({ [CONFIRM]: inputRequired.elicit({ message, requestedSchema: EMPTY_FORM }) });
  }

  keepApproval(): void {
    this.approved = true;
  }

  private async progress(params: Progress, call: McpCall): Promise<void> {
    if (this.task?.background) return this.task.background.progress(params);
    return this.progressSender().send(this.sdk, params, call);
  }

  private async ask({
    message,
    form,
    key = `question_${++this.asked}`,
  }: McpQuestion<McpSchema | undefined>): Promise<McpAnswer<unknown>> {
    const question = async (): Promise<Question> => ({
      message,
      requestedSchema: form ? await formOf(form) : EMPTY_FORM,
    });
    const answer = await (this.task?.background
      ? this.waitForAnswer(this.task.background, key, question)
      : this.answerOrStop(key, question));
    if (answer.action !== 'accept') return { action: answer.action };
    return {
      action: 'accept',
      content: form && (await validate(form, structuredClone(answer.content ?? {}))),
    };
  }

  private async waitForAnswer(
    task: Background,
    key: string,
    question: () => Promise<Question>,
  ): Promise<ElicitResult> {
    if (this.canAsk) return task.ask(key, await question());
    const message = `${CANNOT_ASK}. The task stopped at its question.`;
    throw new HttpException({ message, code: 'cannot_ask' }, HttpStatus.PRECONDITION_REQUIRED);
  }

  private async answerOrStop(
    key: string,
    question: () => Promise<Question>,
  ): Promise<ElicitResult> {
    const state = await this.incomingState();
    if (state === 'invalid') {
      this.protocolError = new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        'Invalid or expired requestState',
      );
      throw stopHandler();
    }
    Object.assign(this.answers, state?.answers);
    const answer = Object.hasOwn(this.answers, key) ? this.answers[key] : this.freshAnswer(key);
    if (!answer) {
      this.questions[key] = inputRequired.elicit(await question());
      throw stopHandler();
    }
    return (this.answers[key] = answer);
  }

  private get canAsk(): boolean {
    const { elicitation } = this.client ?? {};
    // A bare `elicitation: {}` means forms.
    return Boolean(elicitation && (elicitation.form || !elicitation.url));
  }

  private async put(inputRequests: InputRequests): Promise<Asking | Failure> {
    if (!this.canAsk) {
      return Failure.of(
        428,
        'cannot_ask',
        `${CANNOT_ASK}, and on a 2025 revision an MCP session. ${NOT_RUN}`,
      );
    }
    const requestState = await this.states.mint({ approved: this.approved, answers: this.answers });
    return new Asking(inputRequired({ inputRequests, requestState }));
  }

  private freshAnswer(key: string): ElicitResult | undefined {
    const response = inputResponse(this.sdk.mcpReq.inputResponses, key);
    return response.kind === 'elicit'
      ? ({ action: response.action, content: response.content } as ElicitResult)
      : undefined;
  }

  private async incomingState(): Promise<RequestState | 'invalid' | undefined> {
    const text = this.sdk.mcpReq.requestState();
    return typeof text === 'string' ? ((await this.states.verify(text)) ?? 'invalid') : undefined;
  }
}
