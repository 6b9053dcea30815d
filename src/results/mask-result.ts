import { Logger } from '@nestjs/common';
import type { Entry } from '../catalog/catalog.interface.js';
import { REDACTED } from '../common/markers.js';
import { clip } from '../common/text.js';
import { isValidJson } from '../json/scanner.js';
import { maskJson } from '../secrets/mask-json.js';
import type { Masking } from '../secrets/masking.js';
import { jsonPayloadOfBytes, type Payload } from './payload.js';

const MAX_NAMES = 10;
const MAX_NAME_LENGTH = 40;

const warnedEntries = new WeakSet<Entry>();

export interface MaskedPayload {
  readonly payload: Payload;
  /** Notes that tell the agent what was removed or redacted. */
  readonly notices: readonly string[];
}

/**
 * Removes the keys in `hide` from a response's JSON, and redacts secrets that are not in `reveal`.
 */
export function maskPayload(payload: Payload, entry: Entry): MaskedPayload {
  const { masking } = entry;
  const json = (masking.hidesKeys || masking.redactsSecrets) && findJson(payload);
  const masked = json && maskJson(json, masking);
  if (!masked) return { payload, notices: [] };

  const { bytes, redacted, removed } = masked;
  const notices: string[] = [];
  if (redacted.size > 0) {
    warnOnce(entry, redacted);
    notices.push(
      `Secrets are shown as ${REDACTED}: ${listKeys(redacted)}. Never send that text back.`,
    );
  }
  if (removed.size > 0) {
    notices.push(
      `The server removed keys from this result (${listKeys(removed)}), so do not send it back as a whole record.`,
    );
  }
  return {
    payload:
      payload.kind === 'json'
        ? jsonPayloadOfBytes(bytes)
        : { kind: 'text', text: bytes.toString() },
    notices,
  };
}

function findJson(payload: Payload): Buffer | undefined {
  if (payload.kind === 'json') return payload.bytes ?? Buffer.from(payload.text);
  // If a handler returns JSON as a string, the adapter sends it as text, so check that too.
  if (payload.kind !== 'text' || !/^\s*[[{]/.test(payload.text)) return undefined;
  const bytes = Buffer.from(payload.text);
  return isValidJson(bytes) ? bytes : undefined;
}

/** Masks a value that is already parsed. */
export function maskValue(value: unknown, masking: Masking): unknown {
  const masked = typeof value === 'object' && maskJson(Buffer.from(JSON.stringify(value)), masking);
  return masked ? JSON.parse(masked.bytes.toString()) : value;
}

function listKeys(keys: ReadonlySet<string>): string {
  const shown = [...keys]
    .slice(0, MAX_NAMES)
    .map((key) => JSON.stringify(clip(key, MAX_NAME_LENGTH)));
  return shown.join(', ') + (keys.size > MAX_NAMES ? ' and more' : '');
}

function warnOnce(entry: Entry, keys: ReadonlySet<string>): void {
  if (warnedEntries.has(entry)) return;
  warnedEntries.add(entry);
  new Logger('McpModule').warn(
    `MCP ${entry.kind} ${entry.info.name} (${entry.label}): its route answers with what look like secrets, which agents get as ${REDACTED}: ${listKeys(keys)}. Remove them with \`hide\`, or list them in \`reveal\` if they are what it is for.`,
  );
}
