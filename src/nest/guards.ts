import type { CanActivate, Type } from '@nestjs/common';
import { APP_GUARD, type ApplicationConfig, type ModulesContainer } from '@nestjs/core';
import { ExecutionContextHost } from '@nestjs/core/helpers/execution-context-host.js';
import { isObservable, lastValueFrom } from 'rxjs';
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

/** The app's `APP_GUARD` providers, and the guards that it gave to `useGlobalGuards()`. */
export function globalGuardsOf(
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
    // A factory may give no guard, which only a running app shows.
    provided: all.filter((one) => !isRunning || one.instance || scoped.includes(one)),
    added: config.getGlobalGuards().filter((guard) => !all.some((one) => one.instance === guard)),
  };
}
