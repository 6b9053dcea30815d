import type { Entry, Tool } from '../catalog/catalog.interface.js';
import { ShutdownError } from '../common/cancellation.js';
import { Failure } from '../common/failure.js';
import { logError } from '../common/log-error.js';
import type { Interruption, SizeLimit } from '../dispatch/collect-response.js';
import type { Dispatch } from '../dispatch/dispatch.js';
import type { Settings } from '../options/settings.js';
import { maxBatchBytes, type Holdings } from '../quota/holdings.js';
import {
  describeMemoryShortage,
  getProcessMemory,
  statusForShortage,
} from '../quota/process-memory.js';

export const DID_RUN = 'The action did run, so do not repeat it.';
const DID_READ = 'The read did run, and may be repeated.';
export const OUTCOME_UNKNOWN =
  'The outcome is unknown: the action may have run. Check before you try again.';
/** It claims no success: an interceptor may have rolled back, or have thrown a failure that was returned. */
export const FAILED_AFTERWARDS =
  'The action did run, and this error came afterwards. Its change may be saved, so check before you repeat it.';

/** The sentence for an agent whose call succeeded, but whose result is withheld. */
export const didRun = (entry: Entry): string => (isReadOnly(entry) ? DID_READ : DID_RUN);

export const isReadOnly = ({ kind, info }: Entry): boolean =>
  kind !== 'tool' || (info as Tool['info']).readOnlyHint;

/**
 * The notice for a write whose error did not come from its handler, its pipes or its guards: the
 * handler had returned, or was still running.
 */
export function describeLateError(dispatch: Dispatch, entry: Entry): string | undefined {
  const { statusAtReturn, unfailedRuns, thrown, replied } = dispatch;
  if (isReadOnly(entry) || unfailedRuns === 0) return undefined;
  if (statusAtReturn === undefined) return thrown || replied ? OUTCOME_UNKNOWN : undefined;
  // With no exception, the error is the handler's own if it set that status, or answered by itself.
  return thrown || (replied && statusAtReturn < 400) ? FAILED_AFTERWARDS : undefined;
}

/** The notice for a write that crashed, which may have been at any point after its guards. */
export function describeCrashedWrite(dispatch: Dispatch, entry: Entry): string | undefined {
  if (isReadOnly(entry) || dispatch.stage !== 'admitted') return undefined;
  return describeLateError(dispatch, entry) ?? OUTCOME_UNKNOWN;
}

/** Hands an error to `reportError`, or to the log. It never throws. */
export function reportUnexpected(
  error: unknown,
  { kind, info, label }: Entry,
  { reportError }: Settings,
): void {
  const what = `The MCP ${kind} ${info.name} (${label}) failed`;
  if (reportError === undefined) return logError(what, error);
  if (reportError === false) return;
  new Promise((resolve) => resolve(reportError(error, info))).catch((fault: unknown) => {
    logError(what, error);
    logError('`reportError` failed too', fault);
  });
}

/** Reports an unexpected error, and returns a generic failure that hides its message. */
export function toHiddenFailure(
  error: unknown,
  entry: Entry,
  settings: Settings,
  { status = 500, notice }: { status?: number; notice?: string | undefined } = {},
): Failure {
  reportUnexpected(error, entry, settings);
  return new Failure({ error: { status, message: 'Internal server error' } }, { notice });
}

/** Passes a `Failure` through, and treats anything else that was thrown as an unexpected error. */
export const toFailure = (error: unknown, entry: Entry, settings: Settings): Failure =>
  error instanceof Failure ? error : toHiddenFailure(error, entry, settings);

function toOversizedFailure(limit: SizeLimit, { limits }: Settings, outcome: string): Failure {
  if (limit === 'share' || limit === 'total') {
    const full = describeMemoryShortage(
      getProcessMemory().buffers,
      limit,
      'results that are on their way',
    );
    return Failure.of(
      statusForShortage(limit),
      'no_memory',
      `${full} This result was dropped. ${outcome}`,
    );
  }
  const problem =
    limit === 'batch'
      ? `The results of this batch are together over ${maxBatchBytes(limits)} bytes, the larger of limits.maxResultBytes and limits.maxBinaryBytes. Send such calls one by one.`
      : `The result is over the server's limits.${limit} (${limits[limit]} bytes). Narrow the request, with a filter or a smaller page.`;
  return Failure.of(413, 'result_too_large', `${problem} ${outcome}`);
}

export function toInterruptionFailure(
  outcome: Interruption,
  entry: Entry,
  settings: Settings,
): Failure {
  const { dispatch } = outcome;
  switch (outcome.kind) {
    case 'timeout':
      return Failure.of(
        504,
        'timeout',
        `No answer within timeoutMs (${outcome.timeoutMs} ms). ${OUTCOME_UNKNOWN}`,
      );
    case 'cancelled':
      return outcome.reason instanceof ShutdownError
        ? Failure.of(
            503,
            'shutdown',
            `The server is shutting down, and limits.shutdownMs has passed. ${OUTCOME_UNKNOWN}`,
          )
        : Failure.of(499, 'cancelled', `The call was cancelled. ${OUTCOME_UNKNOWN}`);
    case 'event stream':
      return Failure.of(
        501,
        'event_stream',
        `The route answers with an event stream (text/event-stream), and a call has one answer. ${isReadOnly(entry) ? 'Use a tool that gives the current state.' : OUTCOME_UNKNOWN}`,
      );
    case 'broken':
      reportUnexpected(
        dispatch.thrown?.error ?? dispatch.streamError ?? new Error('Its response broke off.'),
        entry,
        settings,
      );
      return Failure.of(500, 'incomplete_response', `The response broke off. ${OUTCOME_UNKNOWN}`);
    case 'oversized': {
      if (outcome.status >= 500) {
        return toHiddenFailure(
          dispatch.thrown?.error ?? new Error(`It answered ${outcome.status}.`),
          entry,
          settings,
          { status: outcome.status, notice: describeCrashedWrite(dispatch, entry) },
        );
      }
      if (dispatch.stage === 'sent' && outcome.status < 300 && !isReadOnly(entry))
        return toOversizedFailure(outcome.limit, settings, OUTCOME_UNKNOWN);
      if (dispatch.stage !== 'admitted')
        return toOversizedFailure(outcome.limit, settings, 'The action did not run.');
      const late = (dispatch.thrown || outcome.status >= 400) && describeLateError(dispatch, entry);
      if (late) return toOversizedFailure(outcome.limit, settings, late);
      if (dispatch.thrown && outcome.status < 400)
        return toOversizedFailure(outcome.limit, settings, 'The action failed.');
      return toOversizedFailure(
        outcome.limit,
        settings,
        outcome.status < 400 ? didRun(entry) : `The action failed with status ${outcome.status}.`,
      );
    }
  }
}

interface Measured {
  /** JSON that is sent along with the items. It counts toward the limit, but is already charged. */
  readonly text?: string | undefined;
  readonly outcome?: string;
  readonly holdings?: Holdings;
}

/**
 * Throws if content exceeds the size limits. A response's body is checked earlier, as it is
 * written.
 */
export function checkResultSize(
  items: readonly object[],
  settings: Settings,
  { text = '', outcome = DID_READ, holdings }: Measured = {},
): void {
  let binary = 0;
  const rest = JSON.stringify(items, (key, value: unknown) => {
    if ((key !== 'data' && key !== 'blob') || typeof value !== 'string') return value;
    binary += Buffer.byteLength(value, 'base64');
    return undefined;
  });
  if (binary > settings.limits.maxBinaryBytes)
    throw toOversizedFailure('maxBinaryBytes', settings, outcome);
  const bytes = Buffer.byteLength(rest);
  if (bytes + Buffer.byteLength(text) > settings.limits.maxResultBytes)
    throw toOversizedFailure('maxResultBytes', settings, outcome);
  const limit = holdings?.chargeResultBytes(binary + bytes);
  if (limit) throw toOversizedFailure(limit, settings, outcome);
}
