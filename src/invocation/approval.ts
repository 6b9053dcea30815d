import type { Tool } from '../catalog/catalog.interface.js';
import { ArgumentError } from '../common/argument.error.js';
import { logError } from '../common/log-error.js';
import { Failure } from '../results/failure.js';
import type { BoundArguments } from '../routing/target.js';
import { claimOnce } from '../store/claim-once.js';
import { bindingCallerOf, inTime } from './bind-call.js';
import type { Asking, Call } from './call.js';

export const NOT_RUN = 'Nothing was run.';

const INVALID = `The approval has expired, or is for another call. ${NOT_RUN} Call the tool anew.`;
const UNAVAILABLE = `Approvals cannot be checked right now. ${NOT_RUN} Try again later.`;
const USED = 'This approval has been used already. The tool did not run again.';

/** Gives the arguments as a person may see them. */
export type ShowArguments = (args: Record<string, unknown>) => Record<string, unknown>;

/** Gives `undefined` only when the user has approved this very call, and it has not run yet. */
export async function checkApproval(
  call: Call<Tool>,
  bound: BoundArguments,
  show: ShowArguments = (args) => args,
): Promise<Asking | Failure | undefined> {
  const {
    server: { store, settings },
    entry,
  } = call;
  const conversation = call.conversation!;
  // Nobody should be asked about a call that cannot be made.
  entry.target.urlFor(bound.params, bound.query);
  const approval = await conversation.readApproval();
  if (approval === 'invalid') return Failure.of(403, 'approval_invalid', INVALID);
  if (!approval) {
    const question = await inTime(call, 'confirm', questionOf(call, show));
    return question instanceof Failure ? question : conversation.askApproval(question);
  }

  let isFirstUse: boolean;
  try {
    // A refusal uses the approval up too, so that it cannot be sent again with another answer.
    const key = `${settings.id}:approval:${approval.nonce}`;
    isFirstUse = await claimOnce(store, key, settings.confirmation.ttlMs, approval.issuedAt);
  } catch (error) {
    logError('The store could not record an approval', error);
    return Failure.of(503, 'approval_unavailable', UNAVAILABLE);
  }
  if (!approval.isAccepted)
    return Failure.of(403, 'declined', `The user did not approve. ${NOT_RUN}`);
  if (!isFirstUse) return Failure.of(409, 'approval_used', USED);
  conversation.keepApproval();
  return undefined;
}

async function questionOf(call: Call<Tool>, show: ShowArguments): Promise<string> {
  const { options, info, signature } = call.entry;
  const { args: sent, misread } = signature.show(call.args, bindingCallerOf(call));
  const args = show(sent);
  // A filter that the app ignores makes the action wider than the question says.
  const complete = (question: string): string => [question, ...misread].join(' ');
  if (typeof options.confirm !== 'function') {
    return complete(`Run ${info.title ?? info.name} with ${JSON.stringify(args)}?`);
  }
  try {
    const question: unknown = await options.confirm(args);
    if (typeof question === 'string' && question !== '') return complete(question);
    throw new TypeError('`confirm` must give the question as a string.');
  } catch (error) {
    // It runs ahead of the app's pipes, so the cause may be the agent's to mend.
    const faults = await signature.faultsOf(call.args, 'quick');
    throw faults.length > 0 ? new ArgumentError(faults) : error;
  }
}
