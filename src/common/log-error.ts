import { inspect } from 'node:util';
import { Logger } from '@nestjs/common';

// Escapes control characters. An error may quote a caller, who must not be able to forge a log
// line.
const asLogText = (text: string): string =>
  text.replace(/\n(?! {4}at )|[^\P{Cc}\n]|[\u2028\u2029]/gu, (character) =>
    character === '\n' ? '\n  | ' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** Logs an unexpected error. `what` is our own text, never a caller's. */
export function logError(what: string, error: unknown): void {
  const detail = asLogText(typeof error === 'string' ? error : inspect(error, { depth: 1 }));
  new Logger('McpModule').error(`${what}: ${detail}`);
}
