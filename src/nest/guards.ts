import { HttpException, type CanActivate, type Type } from '@nestjs/common';
import { APP_GUARD, type ApplicationConfig, type ModulesContainer } from '@nestjs/core';
import { ExecutionContextHost } from '@nestjs/core/helpers/execution-context-host.js';
import { isObservable, lastValueFrom } from 'rxjs';
import { isRecord } from '../common/objects.js';
import { findProviders, type ProviderRecord } from './container.js';

/** Runs a guard as Nest's router would for a method of a class. */
export async function runGuard(
  guard: CanActivate,
  [request, response]: readonly unknown[],
  type: Type,
  method: () => unknown,
): Promise<boolean> {
  const context = new ExecutionContextHost([request, response, () => {}], type, method);
  const verdict = await guard.canActivate(context);
  return isObservable(verdict) ? lastValueFrom(verdict, { defaultValue: false }) : verdict;
}

/** Finds the app's `APP_GUARD` providers, and the guards passed to `useGlobalGuards()`. */
export function listGlobalGuards(
  modules: ModulesContainer,
  config: ApplicationConfig,
  isRunning: boolean,
): { provided: ProviderRecord[]; added: CanActivate[] } {
  const scoped = config.getGlobalRequestGuards();
  const all = findProviders(
    modules,
    (token) => typeof token === 'string' && token.startsWith(`${APP_GUARD} `),
  );
  return {
    // A factory may return no guard. That is known only once the app has been instantiated.
    provided: all.filter((one) => !isRunning || one.instance || scoped.includes(one)),
    added: config.getGlobalGuards().filter((guard) => !all.some((one) => one.instance === guard)),
  };
}

/** The statuses that an error names. Apps that always answer 200 put the real one in `code`. */
function listStatuses(error: unknown): number[] {
  const isHttp = error instanceof HttpException;
  const codes = [error, isHttp && error.getResponse()]
    .filter(isRecord)
    .flatMap(({ code, errorCode, statusCode }) => [code, errorCode, statusCode]);
  return [isHttp && error.getStatus(), ...codes].map(Number);
}

/** Whether a guard threw this error to say "try again later", which is no verdict on the caller. */
export const isTemporaryError = (error: unknown): boolean =>
  listStatuses(error).some((status) => status === 429 || status === 503);

/**
 * Returns 401 or 403 if a guard threw this error to refuse the caller, and `undefined` if the guard
 * could not decide.
 */
export function getRefusalStatus(error: unknown): 401 | 403 | undefined {
  if (!isRecord(error) || isTemporaryError(error)) return undefined;
  const isHttp = error instanceof HttpException;
  if (isHttp && error.getStatus() >= 500) return undefined;
  const statuses = listStatuses(error);
  // CASL throws `ForbiddenError`, and jsonwebtoken `TokenExpiredError`.
  if (statuses.includes(403) || error.name === 'ForbiddenError') return 403;
  return isHttp || statuses.includes(401) || error.name === 'TokenExpiredError' ? 401 : undefined;
}
