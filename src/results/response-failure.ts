import { STATUS_CODES } from 'node:http';
import { types } from 'node:util';
import { HttpException } from '@nestjs/common';
import type { Entry, Tool } from '../catalog/catalog.interface.js';
import { Failure } from '../common/failure.js';
import { decodeText, isJson, isTextual } from '../common/media-type.js';
import { isRecord } from '../common/objects.js';
import type { AppResponse } from '../dispatch/collect-response.js';
import type { Dispatch } from '../dispatch/dispatch.js';
import type { McpFailedIf } from '../interfaces/entry-options.interface.js';
import type { McpToolOptions } from '../interfaces/tool-options.interface.js';
import { parseKeepingDigits } from '../json/exact-numbers.js';
import type { Settings } from '../options/settings.js';
import { collectPropertyNames, redactSecrets } from '../secrets/redact-error.js';
import {
  describeCrashedWrite,
  describeLateError,
  didRun,
  isReadOnly,
  reportUnexpected,
  toHiddenFailure,
  OUTCOME_UNKNOWN,
} from './call-failures.js';
import { findErrorMessage } from './error-message.js';
import { maskValue } from './mask-result.js';
import { maskHeaders, readResponseHeaders } from './response-headers.js';

const SEE_OTHER = 303;
const NOT_MODIFIED = 304;
const IDEMPOTENCY_KEY = /^(?:x-)?idempotency-key$/;

export const isValidationStatus = (status: number | undefined): boolean =>
  status === 400 || status === 422;

/**
 * The failure's status or, if a filter answered an exception with a 2xx, that exception's status.
 */
export const intendedStatus = ({ status, cause }: Pick<Failure, 'status' | 'cause'>): number =>
  status < 300 && cause instanceof HttpException ? cause.getStatus() : status;

/** Whether the handler succeeded and redirects to its result with a 303. */
export const isSeeOther = ({ status, dispatch }: AppResponse): boolean =>
  status === SEE_OTHER && isHandlersAnswer(dispatch);

/** False if a filter or an interceptor answered for a handler that threw, or that never started. */
const isHandlersAnswer = ({ unfailedRuns, thrown }: Dispatch): boolean =>
  unfailedRuns > 0 && !thrown;

/**
 * Whether middleware answered a write that has an idempotency key, presumably with a stored
 * response.
 */
export const isReplay = ({ dispatch }: AppResponse): boolean =>
  dispatch.stage === 'sent' &&
  !dispatch.thrown &&
  dispatch.handler.kind === 'route' &&
  dispatch.handler.target.method !== 'GET' &&
  Object.keys(dispatch.requestHeaders).some((name) => IDEMPOTENCY_KEY.test(name));

/** Returns the failure that a response stands for, or `undefined` if it is a success. */
export function findResponseFailure(
  response: AppResponse,
  entry: Entry,
  settings: Settings,
): Failure | undefined {
  const { status, dispatch } = response;
  if (dispatch.stage === 'misrouted') return entry.target.misrouted();
  // Nest answers a failed file stream with 400 and the error's text, or with half of the file.
  if (dispatch.streamError && (status < 300 || status === 400))
    return toHiddenFailure(dispatch.streamError, entry, settings, {
      notice: describeCrashedWrite(dispatch, entry),
    });

  if (status < 300) return find2xxFailure(response, entry, settings);
  if (status < 400)
    return entry.kind === 'tool' && isSeeOther(response)
      ? undefined
      : toRedirectFailure(response, entry);
  if (status >= 500 && !(dispatch.thrown?.error instanceof HttpException)) {
    const error = dispatch.thrown
      ? dispatch.thrown.error
      : new Error(`It answered ${status} with no exception.`);
    const headers = maskHeaders(readResponseHeaders(response, entry), entry);
    return new Failure(
      { error: { ...toHiddenFailure(error, entry, settings, { status }).error, headers } },
      { notice: describeCrashedWrite(dispatch, entry) },
    );
  }
  return toBodyFailure(response, entry, settings);
}

function find2xxFailure(
  response: AppResponse,
  entry: Entry,
  settings: Settings,
): Failure | undefined {
  const { stage, thrown, hasEnteredHandler } = response.dispatch;
  if (stage === 'sent' && !thrown && !isReplay(response)) {
    const outcome = isReadOnly(entry) ? 'The handler did not run.' : OUTCOME_UNKNOWN;
    const message = `Middleware or another route answered in place of this handler, so the answer is withheld. ${outcome}`;
    return Failure.of(502, 'handler_not_reached', message);
  }

  // An exception counts as a failure unless the handler threw it and the tool's own `failedIf` says
  // no.
  const { failedIf: own } = entry.options as McpToolOptions;
  const failedIf = thrown ? hasEnteredHandler && own : (own ?? settings.failedIf);
  const body = failedIf ? readBody(response) : undefined;
  let hasFailed = Boolean(thrown);
  try {
    if (failedIf && body !== undefined && body !== null && typeof body !== 'string')
      hasFailed = askFailedIf(failedIf, body);
  } catch (error) {
    reportUnexpected(error, entry, settings);
    return Failure.of(
      500,
      'unknown_outcome',
      `The server could not judge the app's answer. ${OUTCOME_UNKNOWN}`,
    );
  }
  return hasFailed ? toBodyFailure(response, entry, settings) : undefined;
}

function askFailedIf(failedIf: McpFailedIf, body: unknown): boolean {
  const verdict: unknown = failedIf(body);
  if (!types.isPromise(verdict)) return Boolean(verdict);
  verdict.catch(() => {});
  throw new TypeError('`failedIf` gave a promise. Make it synchronous.');
}

function toRedirectFailure(response: AppResponse, entry: Entry): Failure {
  const { status, dispatch } = response;
  const headers = maskHeaders(readResponseHeaders(response, entry), entry);
  if (status === NOT_MODIFIED) {
    const message = 'Not modified: the app has nothing newer than the version that was named.';
    return new Failure({ error: { status, message, code: 'not_modified', headers } });
  }
  let notice = 'The handler did not run.';
  if (dispatch.stage === 'admitted')
    notice = isHandlersAnswer(dispatch)
      ? `The handler answered with this redirect. ${didRun(entry)}`
      : (describeLateError(dispatch, entry) ?? OUTCOME_UNKNOWN);
  return new Failure({ redirect: { url: headers?.location ?? '', status } }, { notice });
}

/** Builds the failure from the app's error body. */
function toBodyFailure(response: AppResponse, entry: Entry, settings: Settings): Failure {
  const { status, dispatch } = response;
  const cause = dispatch.thrown?.error;
  // A 2xx with no exception is here because `failedIf` judged what the handler returned.
  const notice = dispatch.thrown || status >= 400 ? describeLateError(dispatch, entry) : undefined;
  let details: unknown;
  try {
    details = redact(readBody(response), intendedStatus({ status, cause }), entry, settings);
  } catch (error) {
    // The app's `redactErrors` threw, so the body is not safe to show.
    return toHiddenFailure(error, entry, settings, { notice });
  }
  const fallback = (status >= 400 && STATUS_CODES[status]) || 'The app answered with an error.';
  const headers = maskHeaders(readResponseHeaders(response, entry), entry);
  const message = findErrorMessage(details, fallback);
  return new Failure(
    { error: { status, message, code: findErrorCode(details), details, headers } },
    { notice, cause, isBeforeHandler: dispatch.stage !== 'admitted' },
  );
}

/**
 * Adds every other problem with the arguments to a validation error, so that one retry can succeed.
 */
export async function withArgumentFaults(
  failure: Failure,
  { signature }: Tool,
  args: Dispatch['args'],
): Promise<Failure> {
  const { error } = failure;
  if (!isValidationStatus(intendedStatus(failure)) || failure.problems) return failure;
  // The notice says that the handler took the arguments and ran, so they must not be sent again.
  if (failure.notice) return failure;
  const problems = (await signature.explain(args)).filter(
    (problem) => !error.message.includes(problem),
  );
  if (problems.length === 0) return failure;
  return new Failure({
    error: { ...error, message: `${error.message}\nArguments to mend: ${problems.join(' ')}` },
  });
}

function readBody({ body, contentType }: AppResponse): unknown {
  const text = isTextual(contentType) && decodeText(body, contentType);
  if (!text) return undefined;
  try {
    // Whatever the content type says: middleware often writes JSON without setting one.
    return isJson(contentType) || /^\s*[[{]/.test(text) ? parseKeepingDigits(text) : text;
  } catch {
    return text;
  }
}

function redact(sent: unknown, status: number, entry: Entry, settings: Settings): unknown {
  const body = entry.masking.hidesKeys ? maskValue(sent, entry.masking.onlyHiding()) : sent;
  const redactErrors = entry.options.redactErrors ?? settings.redactErrors;
  if (redactErrors === false || body === undefined) return body;
  if (redactErrors) return redactErrors(body, entry.info);
  const schema = (entry.info as { inputSchema?: unknown }).inputSchema;
  return redactSecrets(body, isValidationStatus(status) ? collectPropertyNames(schema) : undefined);
}

function findErrorCode(body: unknown): string | number | undefined {
  if (!isRecord(body)) return undefined;
  const code = body.code ?? body.errorCode;
  return typeof code === 'string' || typeof code === 'number' ? code : findErrorCode(body.error);
}
