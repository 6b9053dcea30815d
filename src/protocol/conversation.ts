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
  type InputRequiredResult,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { HttpException, HttpStatus } from '@nestjs/common';
import { Failure, NOT_RUN } from '../common/failure.js';
import type { Dispatch } from '../dispatch/dispatch.js';
import type {
  McpAnswer,
  McpCall,
  McpContext,
  McpQuestion,
} from '../interfaces/context.interface.js';
import type { McpRequest } from '../interfaces/request.interface.js';
import type { McpSchema } from '../interfaces/schema.interface.js';
import type { Call } from '../invocation/call.js';
import {
  Question,
  type ClientStandIn,
  type Conversation,
  type Progress,
} from '../invocation/conversation.js';
import { validate } from '../schema/validate.js';
import { EMPTY_FORM, buildForm } from './form.js';
import type { ProgressSender } from './progress.js';
import { RequestStates, type RequestState } from './request-state.js';

type Form = Pick<ElicitRequestFormParams, 'message' | 'requestedSchema'>;

/** What a conversation knows of its client. */
export interface ClientLink {
  readonly sdk: ServerContext;
  readonly capabilities: ClientCapabilities | undefined;
  /** Only the 2026 revision has extensions. */
  readonly hasExtensions: boolean;
  progressSender(): ProgressSender;
}
const CANNOT_ASK =
  'This needs an answer from the user, and this client cannot ask for one: it needs elicitation';

/** Thrown to stop the handler at a question. As an `HttpException`, it is not logged as a crash. */
const stopHandler = (): HttpException =>
  new HttpException('Waiting for the user.', HttpStatus.PRECONDITION_REQUIRED);

/** The messages between one run of a handler and the client: progress, questions and approval. */
export class SdkConversation implements Conversation {
  private readonly states: RequestStates;
  private readonly questions: InputRequests = {};
  private readonly answers: Record<string, ElicitResult> = {};
  private asked = 0;
  private facts = {};
  private standIn: ClientStandIn | undefined;
  private usesSdk = false;
  private protocolError: ProtocolError | undefined;

  constructor(
    private readonly call: Pick<Call, 'server' | 'caller' | 'entry'>,
    args: unknown,
    private readonly client: ClientLink,
  ) {
    this.states = new RequestStates(call, args);
  }

  get canAsk(): boolean {
    const { elicitation } = this.client.capabilities ?? {};
    // A bare `elicitation: {}` means forms.
    return Boolean(elicitation && (elicitation.form || !elicitation.url));
  }

  get callHash(): string {
    return this.states.fingerprint();
  }

  supports(extension: string): boolean {
    const { hasExtensions, capabilities } = this.client;
    return hasExtensions && capabilities?.extensions?.[extension] !== undefined;
  }

  contextFor(request: McpRequest, call: McpCall): McpContext {
    const sdk = (): ServerContext => {
      this.usesSdk = true;
      return this.client.sdk;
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

  /**
   * A handler that used `context.sdk` may return the SDK's `inputRequired()`. For others it is
   * data.
   */
  isQuestion(value: unknown): boolean {
    return this.usesSdk && isInputRequiredResult(value);
  }

  async stopIfHandlerAsked({ thrown, returned }: Dispatch): Promise<void> {
    if (this.usesSdk && thrown?.error instanceof ProtocolError) this.protocolError = thrown.error;
    const cause = this.protocolError;
    if (cause)
      throw Failure.refusal(500, cause.message, { code: cause.code, data: cause.data, cause });
    if (this.isQuestion(returned?.value))
      throw new Question(returned!.value as InputRequiredResult);
    if (Object.keys(this.questions).length > 0) await this.stopWith(this.questions);
  }

  stopAndAsk(key: string, message: string): Promise<never> {
    return this.stopWith({ [key]: inputRequired.elicit({ message, requestedSchema: EMPTY_FORM }) });
  }

  async readEarlierRound(): Promise<RequestState | 'invalid' | undefined> {
    const text = this.client.sdk.mcpReq.requestState();
    return typeof text === 'string' ? ((await this.states.verify(text)) ?? 'invalid') : undefined;
  }

  answerTo(key: string): ElicitResult | undefined {
    const response = inputResponse(this.client.sdk.mcpReq.inputResponses, key);
    return response.kind === 'elicit'
      ? ({ action: response.action, content: response.content } as ElicitResult)
      : undefined;
  }

  remember(facts: Readonly<Record<string, unknown>>): void {
    Object.assign(this.facts, facts);
  }

  handOverTo(standIn: ClientStandIn): void {
    this.standIn = standIn;
  }

  private async progress(params: Progress, call: McpCall): Promise<void> {
    if (this.standIn) return this.standIn.progress(params);
    return this.client.progressSender().send(this.client.sdk, params, call);
  }

  private async ask({
    message,
    form,
    key = `question_${++this.asked}`,
  }: McpQuestion<McpSchema | undefined>): Promise<McpAnswer<unknown>> {
    const question = async (): Promise<Form> => ({
      message,
      requestedSchema: form ? await buildForm(form) : EMPTY_FORM,
    });
    const answer = await (this.standIn
      ? this.waitForAnswer(this.standIn, key, question)
      : this.answerOrStop(key, question));
    if (answer.action !== 'accept') return { action: answer.action };
    return {
      action: 'accept',
      content: form && (await validate(form, structuredClone(answer.content ?? {}))),
    };
  }

  private async waitForAnswer(
    standIn: ClientStandIn,
    key: string,
    question: () => Promise<Form>,
  ): Promise<ElicitResult> {
    if (this.canAsk) return standIn.ask(key, await question());
    const message = `${CANNOT_ASK}. The task stopped at its question.`;
    throw new HttpException({ message, code: 'cannot_ask' }, HttpStatus.PRECONDITION_REQUIRED);
  }

  private async answerOrStop(key: string, question: () => Promise<Form>): Promise<ElicitResult> {
    const state = await this.readEarlierRound();
    if (state === 'invalid') {
      this.protocolError = new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        'Invalid or expired requestState',
      );
      throw stopHandler();
    }
    Object.assign(this.answers, state?.answers);
    const answer = Object.hasOwn(this.answers, key) ? this.answers[key] : this.answerTo(key);
    if (!answer) {
      this.questions[key] = inputRequired.elicit(await question());
      throw stopHandler();
    }
    return (this.answers[key] = answer);
  }

  private async stopWith(inputRequests: InputRequests): Promise<never> {
    if (!this.canAsk) {
      const message = `${CANNOT_ASK}, and on a 2025 revision an MCP session. ${NOT_RUN}`;
      throw Failure.of(428, 'cannot_ask', message);
    }
    const requestState = await this.states.mint({ ...this.facts, answers: this.answers });
    throw new Question(inputRequired({ inputRequests, requestState }));
  }
}
