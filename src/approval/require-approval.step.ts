import { Failure, NOT_RUN } from '../common/failure.js';
import { logError } from '../common/log-error.js';
import { bindingCallerOf, waitForOption } from '../invocation/bind-arguments.step.js';
import type { Step, ToolCall } from '../invocation/call.js';
import type { EarlierRound } from '../invocation/conversation.js';
import type { Server } from '../invocation/server.interface.js';
import { claimOnce, prepareClaims } from '../store/claims.js';

const QUESTION_KEY = 'confirm';
const INVALID = `The approval has expired, or is for another call. ${NOT_RUN} Call the tool anew.`;
const UNAVAILABLE = `Approvals cannot be checked right now. ${NOT_RUN} Try again later.`;
const USED = 'This approval has been used already. The tool did not run again.';

/** Lets a tool with `confirm` run only when the user has approved this very call, and only once. */
export const requireApproval: Step = {
  appliesTo: ({ options }) => Boolean(options.confirm),
  needsConversation: true,

  async run(call, next) {
    const { server, entry, bound } = call;
    const conversation = call.conversation!;
    // This throws for a call that cannot be made, which nobody should be asked about.
    entry.target.urlFor(bound.params, bound.query);

    const round = await conversation.readEarlierRound();
    if (round === 'invalid') throw Failure.of(403, 'approval_invalid', INVALID);
    const answer = round?.approved ? 'accept' : conversation.answerTo(QUESTION_KEY)?.action;
    if (!round || !answer) {
      const question = await waitForOption(call, 'confirm', writeQuestion(call));
      await prepareClaims(server.store);
      return conversation.stopAndAsk(QUESTION_KEY, question);
    }

    // A "no" uses the question up too, so that it cannot be sent again with a "yes".
    const isFirstUse = await useUp(round, server);
    if (answer !== 'accept')
      throw Failure.of(403, 'declined', `The user did not approve. ${NOT_RUN}`);
    if (!isFirstUse) throw Failure.of(409, 'approval_used', USED);
    conversation.remember({ approved: true });
    return next(call);
  },
};

async function useUp({ nonce, issuedAt }: EarlierRound, server: Server): Promise<boolean> {
  const { id, confirmation } = server.settings;
  try {
    return await claimOnce(server.store, `${id}:approval:${nonce}`, confirmation.ttlMs, issuedAt);
  } catch (error) {
    logError('The store could not record an approval', error);
    throw Failure.of(503, 'approval_unavailable', UNAVAILABLE);
  }
}

async function writeQuestion(call: ToolCall): Promise<string> {
  const { options, info, signature } = call.entry;
  const { args: sent, misread } = signature.show(call.args, bindingCallerOf(call));
  const args = call.showArguments?.(sent) ?? sent;
  // A filter that the app ignores makes the action wider than the question says.
  const complete = (question: string): string => [question, ...misread].join(' ');
  if (typeof options.confirm !== 'function')
    return complete(`Run ${options.title ?? info.name} with ${JSON.stringify(args)}?`);

  try {
    const question: unknown = await options.confirm(args);
    if (typeof question === 'string' && question !== '') return complete(question);
    throw new TypeError('`confirm` must give the question as a string.');
  } catch (error) {
    // The function runs ahead of the app's pipes, so bad arguments may be what made it throw.
    const faults = await signature.faultsOf(call.args, 'quick');
    throw faults.length > 0 ? Failure.invalidArguments(faults) : error;
  }
}
