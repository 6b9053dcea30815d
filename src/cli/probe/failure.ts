import { existsSync } from 'node:fs';
import type { ConfigurationError } from '../../common/configuration.error.js';
import { CommandError, EXIT } from '../command.js';
import type { ProbeFailure } from '../report.interface.js';

/** Not `instanceof`: the error may come from this package's other build. */
export const isConfigurationError = (error: unknown): error is ConfigurationError =>
  Array.isArray((error as Partial<ConfigurationError> | undefined)?.problems);

export function describeFailure(error: unknown): ProbeFailure {
  const hint = existsSync('.env') ? 'If it needs the settings in .env, pass --env-file .env. ' : '';
  if (error instanceof CommandError) return { message: error.message, exitCode: error.exitCode };
  const message = isConfigurationError(error)
    ? error.message
    : `The app did not load. ${hint}${(error as Error | undefined)?.stack ?? String(error)}`;
  return { message, exitCode: EXIT.app };
}
