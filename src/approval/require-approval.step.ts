import type { Agent } from '../authorization/agent.interface.js';
import { Failure, NOT_RUN } from '../common/failure.js';
import { logError } from '../common/log-error.js';
import { toBindingCaller, waitForOption } from '../invocation/bind-arguments.step.js';
import type { Step, ToolCall } from '../invocation/call.js';
import type { EarlierRound } from '../invocation/conversation.js';
import type { Server } from '../invocation/server.interface.js';
import { claimOnce, prepareClaims } from '../store/claims.js';
import { StoreUnavailableError } from '../store/store-unavailable.error.js';

const QUESTION_KEY = 'confirm';
const INVALID = `The approval has expired, or is for another call. ${NOT_RUN} Call the tool anew.`;
const UNAVAILABLE = `Approvals cannot be checked right now. ${NOT_RUN} Try again later.`;
const USED = 'This approval has been used already. The tool did not run again.';

/**
 * Lets a tool with `confirm` run only when the user has approved this exact call, and only once.
 */
export const requireApproval: Step = {
  appliesTo: ({ options }) => Boolean(options.confirm),
  needsConversation: true,
  role: 'approval',

  async run(call, next) {
    // Build the URL first. It throws for an invalid call, which the user should not be asked about.
    call.entry.target.urlFor(call.bound.params, call.bound.query);
    await getApproval(call, () => writeQuestion(call));
    return next(call);
  },
};

type QuestionWriter = () => Promise<string>;

/** The user's answer. `nonce` identifies the question, so that it can be answered only once. */
interface Answer extends Pick<EarlierRound, 'nonce' | 'issuedAt'> {
  readonly isYes: boolean;
}

/** Resolves if the user has approved. Otherwise it throws a `Question` or a `Failure`. */
export async function getApproval(call: ToolCall, question: QuestionWriter): Promise<void> {
  const { server, caller, conversation } = call;
  const { agent } = caller.grant;
  const answer = await (agent && !conversation!.canAsk
    ? askByLink(call, agent, question)
    : askThroughClient(call, question));
  // A "no" also uses up the question, so that the client cannot send it again with a "yes".
  const isFirstUse = await markUsed(answer, server);
  if (!answer.isYes) throw Failure.of(403, 'declined', `The user did not approve. ${NOT_RUN}`);
  if (!isFirstUse) throw Failure.of(409, 'approval_used', USED);
  // If the handler asks a question of its own, the client repeats the call. Do not ask again then.
  conversation!.remember({ approved: true });
}

/**
 * Asking takes two requests. The first ends with the question and a signed state. The client then
 * repeats the call with that state (the "earlier round") and the user's answer.
 */
async function askThroughClient(call: ToolCall, question: QuestionWriter): Promise<Answer> {
  const conversation = call.conversation!;
  const round = await conversation.readEarlierRound();
  if (round === 'invalid') throw Failure.of(403, 'approval_invalid', INVALID);
  const action = round?.approved ? 'accept' : conversation.answerTo(QUESTION_KEY)?.action;
  if (round && action) return { ...round, isYes: action === 'accept' };
  const text = await question();
  await prepareClaims(call.server.store);
  return conversation.stopAndAsk(QUESTION_KEY, text);
}

/** For a client that cannot ask: the user answers on a web page, and the agent repeats the call. */
async function askByLink(call: ToolCall, agent: Agent, question: QuestionWriter): Promise<Answer> {
  await prepareClaims(call.server.store);
  const approval = await agent
    .askByLink(call.conversation!.callHash, question)
    .catch((error: unknown) => {
      throw error instanceof StoreUnavailableError ? reportOutage(error) : error;
    });
  if (approval.state !== 'pending') return { ...approval, isYes: approval.state === 'approved' };
  const { url } = approval;
  const message = `The user must approve this call. ${NOT_RUN} Ask them to open ${url} and, once they have approved, repeat exactly the same call.`;
  throw Failure.of(428, 'approval_required', message, { url });
}

function reportOutage(error: unknown): Failure {
  logError('The store could not record an approval', error);
  return Failure.of(503, 'approval_unavailable', UNAVAILABLE);
}

/** Records in the store that an answer has been used. Returns `false` if it already was. */
async function markUsed({ nonce, issuedAt }: Answer, server: Server): Promise<boolean> {
  const { id, confirmation } = server.settings;
  try {
    return await claimOnce(server.store, `${id}:approval:${nonce}`, confirmation.ttlMs, issuedAt);
  } catch (error) {
    throw reportOutage(error);
  }
}

/** Writes the question that the user is asked about one call. */
export const writeQuestion = (call: ToolCall): Promise<string> =>
  waitForOption(call, 'confirm', buildQuestion(call));

async function buildQuestion(call: ToolCall): Promise<string> {
  const { options, info, signature } = call.entry;
  const { args: sent, misread } = signature.show(call.args, toBindingCaller(call));
  const args = call.showArguments?.(sent) ?? sent;
  // Mention ignored arguments: an ignored filter makes the action wider than the question says.
  const withWarnings = (question: string): string => [question, ...misread].join(' ');
  if (typeof options.confirm !== 'function')
    return withWarnings(`Run ${options.title ?? info.name} with ${JSON.stringify(args)}?`);

  try {
    const question: unknown = await options.confirm(args);
    if (typeof question === 'string' && question !== '') return withWarnings(question);
    throw new TypeError('`confirm` must give the question as a string.');
  } catch (error) {
    // The function runs ahead of the app's pipes, so bad arguments may be what made it throw.
    const faults = await signature.findFaults(call.args, 'quick');
    throw faults.length > 0 ? Failure.invalidArguments(faults) : error;
  }
}
