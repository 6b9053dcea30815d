import { STATUS_CODES } from 'node:http';
import { HttpException } from '@nestjs/common';
import type { Entry, Tool } from '../catalog/catalog.interface.js';
import { Failure } from '../common/failure.js';
import { decodeText, isJson, isTextual } from '../common/media-type.js';
import { isRecord } from '../common/objects.js';
import type { AppResponse } from '../dispatch/collect-response.js';
import type { Dispatch } from '../dispatch/dispatch.js';
import { parametersOf } from '../nest/handler-parameters.js';
import { httpCodeOf } from '../nest/metadata.js';
import type { Settings } from '../options/settings.js';
import { unexpected } from './call-failures.js';
import { messageOf } from './error-message.js';
import { propertyNamesOf, redactSecrets } from './redact.js';

export const isValidationStatus = (status: number | undefined): boolean =>
  status === 400 || status === 422;

/** Why a response is no success; or `undefined`. */
export function failureOfResponse(
  response: AppResponse,
  entry: Entry,
  settings: Settings,
): Failure | undefined {
  const { status, dispatch } = response;
  if (dispatch.stage === 'misrouted') return entry.target.misrouted();
  // Nest answers a failed file stream with 400 and the error's text, or with half of the file.
  if (dispatch.streamError && (status < 300 || status === 400))
    return unexpected(dispatch.streamError, entry, settings);

  if (status < 300) {
    if (dispatch.stage !== 'sent') return undefined;
    return Failure.of(
      502,
      'handler_not_reached',
      'Middleware or another route answered in place of this handler, so the answer is withheld. The handler did not run.',
    );
  }
  if (status < 400)
    return new Failure({ redirect: { url: String(response.header('location') ?? ''), status } });
  if (status >= 500 && !(dispatch.thrown?.error instanceof HttpException)) {
    const error = dispatch.thrown
      ? dispatch.thrown.error
      : new Error(`It answered ${status} with no exception.`);
    return unexpected(error, entry, settings, status);
  }

  return failureOfBody(response, entry, settings);
}

/** The error that the app's own body tells of. */
export function failureOfBody(response: AppResponse, entry: Entry, settings: Settings): Failure {
  const { status } = response;
  const details = redact(bodyOf(response), response, entry, settings);
  const fallback = (status >= 400 && STATUS_CODES[status]) || 'The app answered with an error.';
  return new Failure({
    error: {
      status,
      message: messageOf(details, fallback),
      code: codeOf(details),
      details,
    },
  });
}

/** Adds to the app's own complaint every other problem, so that one retry can succeed. */
export async function withArgumentFaults(
  failure: Failure,
  { signature }: Tool,
  args: Dispatch['args'],
): Promise<Failure> {
  const { error } = failure;
  if (!isValidationStatus(error.status) || failure.problems) return failure;
  const problems = (await signature.explain(args)).filter(
    (problem) => !error.message.includes(problem),
  );
  if (problems.length === 0) return failure;
  return new Failure({
    error: { ...error, message: `${error.message}\nArguments to mend: ${problems.join(' ')}` },
  });
}

function bodyOf({ body, contentType }: AppResponse): unknown {
  const text = isTextual(contentType) && decodeText(body, contentType);
  if (!text) return undefined;
  try {
    // Whatever the content type says: middleware often writes JSON without setting one.
    return isJson(contentType) || /^\s*[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

function redact(body: unknown, response: AppResponse, entry: Entry, settings: Settings): unknown {
  const redactErrors = entry.options.redactErrors ?? settings.redactErrors;
  if (redactErrors === false || body === undefined) return body;
  if (redactErrors) return redactErrors(body, entry.info);
  if (isHandlersOwn(response, entry)) return body;
  const schema = (entry.info as { inputSchema?: unknown }).inputSchema;
  return redactSecrets(
    body,
    isValidationStatus(response.status) ? propertyNamesOf(schema) : undefined,
  );
}

/** Nothing threw, and the handler had the means to choose this status. */
function isHandlersOwn({ dispatch, status }: AppResponse, { target: { route } }: Entry): boolean {
  if (dispatch.stage !== 'admitted' || dispatch.thrown) return false;
  return (
    httpCodeOf(route.type.prototype[route.methodName]) === status ||
    parametersOf(route.type, route.methodName).some(({ kind }) => kind === 'response')
  );
}

function codeOf(body: unknown): string | number | undefined {
  if (!isRecord(body)) return undefined;
  const code = body.code ?? body.errorCode;
  return typeof code === 'string' || typeof code === 'number' ? code : codeOf(body.error);
}
