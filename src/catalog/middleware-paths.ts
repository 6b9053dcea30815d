import type { ApplicationConfig } from '@nestjs/core';
import { PRIVATE_PATH } from '../dispatch/handler-marks.js';
import { appWidePath } from '../nest/routes.js';

/** Whether middleware that is bound to a path, such as `/api/{*path}`, may run for another path. */
export function isUnder(bound: string, path: string): boolean {
  const fixedStart = /^[\w/-]*/.exec(bound)![0].replace(/\/$/, '');
  return `${path}/`.startsWith(`${fixedStart}/`);
}

/** Whether middleware that is bound to this path runs for all of the app's routes. */
export const isAppWide = (bound: string, config: ApplicationConfig): boolean =>
  isUnder(bound, appWidePath(config, PRIVATE_PATH));

/** Whether middleware may run for a path, and is bound to some routes only or takes a parameter. */
export const isSelectiveFor = (bound: string, path: string, config: ApplicationConfig): boolean =>
  isUnder(bound, path) && (bound.includes(':') || !isAppWide(bound, config));
