// The options that change what agents can see or do, beyond those that a report has fields for.
// A secret, or anything that differs between environments, must not be among them.

import type { Entry } from '../../catalog/catalog.interface.js';
import type { McpResourceOptions } from '../../interfaces/entry-options.interface.js';
import type { McpToolOptions } from '../../interfaces/tool-options.interface.js';
import type { McpServerOptions } from '../../options/server-options.interface.js';
import type { Settings } from '../../options/settings.js';
import type { ExposureOptions } from '../report.interface.js';

const SERVER_OPTIONS_KEPT = [
  'allowUnauthenticated',
  'readOnly',
  'appMiddleware',
  'allowedOrigins',
  'allowedHosts',
  'dropHeaders',
  'search',
  'scripts',
  'paging',
  'resultBudget',
  'redactErrors',
  'failedIf',
  'responseHeaders',
  'hide',
  'reveal',
] satisfies (keyof McpServerOptions)[];

const ENTRY_OPTIONS_KEPT = [
  'task',
  'paging',
  'resultBudget',
  'redactErrors',
  'failedIf',
  'responseHeaders',
  'hide',
  'reveal',
  'list',
  'complete',
] satisfies (keyof McpToolOptions | keyof McpResourceOptions)[];

function describeOptions(options: object, names: readonly string[]): ExposureOptions {
  const chosen = Object.entries(options).filter(([name]) => names.includes(name));
  const asData = (_key: string, value: unknown): unknown => {
    if (typeof value === 'function') return '(function)';
    return Array.isArray(value) && value.every((one) => typeof one === 'string')
      ? value.toSorted()
      : value;
  };
  return JSON.parse(JSON.stringify(Object.fromEntries(chosen), asData));
}

export const describeEntryOptions = ({ options }: Entry): ExposureOptions =>
  describeOptions(options, ENTRY_OPTIONS_KEPT);

export function describeServerOptions(settings: Settings): ExposureOptions {
  const { login, oauth, sessions, rateLimit } = settings;
  return {
    ...describeOptions(settings, SERVER_OPTIONS_KEPT),
    ...(sessions && { sessions: true }),
    ...(rateLimit && { rateLimit: true }),
    ...(oauth && !login && { oauth: describeOptions(oauth, ['scopes']) }),
    ...(login && { login: describeOptions(login, ['scopes', 'defaultScopes', 'redirectSchemes']) }),
  };
}
