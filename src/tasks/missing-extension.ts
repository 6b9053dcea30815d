import { CLIENT_CAPABILITIES_META_KEY } from '@modelcontextprotocol/server';
import { Failure } from '../common/failure.js';
import { isRecord } from '../common/objects.js';
import { TASKS_EXTENSION } from './task.js';

const MISSING_CLIENT_CAPABILITY = -32021;

/** The protocol's error for a client that asks for tasks without declaring their extension. */
export const refuseWithoutExtension = (message: string): Failure =>
  Failure.refusal(400, message, {
    code: MISSING_CLIENT_CAPABILITY,
    data: { requiredCapabilities: { extensions: { [TASKS_EXTENSION]: {} } } },
  });

const readKey = (value: unknown, key: string): unknown =>
  isRecord(value) ? value[key] : undefined;

/** Checks the parameters of a `subscriptions/listen` request, which may ask for news of tasks. */
export function checkTaskSubscription(params: unknown): Failure | undefined {
  if (!Array.isArray(readKey(readKey(params, 'notifications'), 'taskIds'))) return undefined;
  const path = ['_meta', CLIENT_CAPABILITIES_META_KEY, 'extensions', TASKS_EXTENSION];
  if (path.reduce(readKey, params)) return undefined;
  return refuseWithoutExtension(
    `To listen to \`taskIds\`, a client must declare the extension ${TASKS_EXTENSION}.`,
  );
}
