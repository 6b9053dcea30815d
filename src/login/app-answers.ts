// Interprets what the app's `verify`, `identify` and `credentials` return or throw.

import { HttpException } from '@nestjs/common';
import { isRecord } from '../common/objects.js';
import type { McpCredentials, McpUser } from '../interfaces/login.interface.js';
import type { McpLogin } from './login.js';

/** Whether the app is too busy to answer, which says nothing about the user. */
export const isThrottled = (error: unknown): boolean =>
  error instanceof HttpException && [408, 429].includes(error.getStatus());

/** Turns a thrown 4xx into `undefined`, since many services say "no such user" that way. */
export async function unlessRefused<T>(ask: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await ask();
  } catch (error) {
    if (error instanceof HttpException && error.getStatus() < 500 && !isThrottled(error))
      return undefined;
    throw error;
  }
}

/** Keeps only the three keys: an app may hand over its whole user record, password and all. */
export function checkUser(user: unknown, source: string): McpUser {
  const { subject, name, claims } = isRecord(user) ? user : ({} as Record<string, unknown>);
  if (typeof subject !== 'string' || subject.trim() === '') {
    throw new TypeError(`The user from ${source} has no \`subject\` string.`);
  }
  if (claims !== undefined && !isRecord(claims)) {
    throw new TypeError(`The user from ${source} has \`claims\` that are not an object.`);
  }
  return { subject, name: typeof name === 'string' && name ? name : undefined, claims };
}

/** `undefined` for a user whom the app no longer admits. */
export async function askForCredentials(
  login: McpLogin,
  user: McpUser,
): Promise<McpCredentials | undefined> {
  const credentials = await unlessRefused(() => login.credentials(user));
  if (!credentials) return undefined;
  const { headers, ttlMs = 0 } = credentials;
  if (isRecord(headers) && Number.isFinite(ttlMs)) return credentials;
  throw new TypeError(
    `${login.constructor.name}.credentials() must give { headers }, or nothing. A \`ttlMs\` must be a number.`,
  );
}
