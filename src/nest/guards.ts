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

/**
 * Returns 401 or 403 if a guard threw this error to refuse the caller, and `undefined` if the guard
 * crashed. It also reads `code`, where apps that always answer 200 put the real status.
 */
export function getRefusalStatus(error: unknown): 401 | 403 | undefined {
  if (!isRecord(error)) return undefined;
  const isHttp = error instanceof HttpException;
  if (isHttp && error.getStatus() >= 500) return undefined;
  const body = isHttp ? error.getResponse() : undefined;
  const codes = [error, body]
    .filter(isRecord)
    .flatMap(({ code, errorCode, statusCode }) => [
      isHttp && error.getStatus(),
      code,
      errorCode,
      statusCode,
    ])
    .map(Number);
  // `ForbiddenError` is what CASL's `throwUnlessCan()` throws.
  if (codes.includes(403) || error.name === 'ForbiddenError') return 403;
  return isHttp || codes.includes(401) ? 401 : undefined;
}
