import { Logger } from '@nestjs/common';
import type { Entry } from '../catalog/catalog.interface.js';
import { REDACTED } from '../common/markers.js';
import { clip } from '../common/text.js';
import { isValidJson } from '../json/scanner.js';
import { maskJson } from '../secrets/mask-json.js';
import type { Masking } from '../secrets/masking.js';
import { MAY_HOLD_SECRET } from '../secrets/secret-names.js';
import { jsonPayloadOfText, type Payload } from './payload.js';

const MAX_NAMES = 10;
const MAX_NAME_LENGTH = 40;

const warnedOf = new WeakSet<Entry>();

export interface MaskedPayload {
  readonly payload: Payload;
  /** Notes that tell the agent what was removed or redacted. */
  readonly notices: readonly string[];
}

/**
 * Removes the keys in `hide` from a response's JSON, and redacts secrets that are not in `reveal`.
 */
export function maskPayload(payload: Payload, entry: Entry): MaskedPayload {
  const masked = mayNeedMasking(payload, entry.masking) && maskJson(payload.text, entry.masking);
  if (!masked) return { payload, notices: [] };

  const { text, redacted, removed } = masked;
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
    payload: payload.kind === 'json' ? jsonPayloadOfText(text) : { kind: 'text', text },
    notices,
  };
}

function mayNeedMasking(
  payload: Payload,
  { hidesKeys, redactsSecrets }: Masking,
): payload is Extract<Payload, { text: string }> {
  if (payload.kind === 'json') {
    // Latin-1 is the cheapest decoding, and is enough because the pattern is ASCII.
    const text = (): string => payload.bytes?.toString('latin1') ?? payload.text;
    return hidesKeys || (redactsSecrets && MAY_HOLD_SECRET.test(text()));
  }
  // If a handler returns JSON as a string, the adapter sends it as text, so check that too.
  if (payload.kind !== 'text' || !(hidesKeys || redactsSecrets)) return false;
  return /^\s*[[{]/.test(payload.text) && isValidJson(Buffer.from(payload.text));
}

/** Masks a value that is already parsed. */
export function maskValue(value: unknown, masking: Masking): unknown {
  const masked = typeof value === 'object' && maskJson(JSON.stringify(value), masking);
  return masked ? JSON.parse(masked.text) : value;
}

function listKeys(keys: ReadonlySet<string>): string {
  const shown = [...keys]
    .slice(0, MAX_NAMES)
    .map((key) => JSON.stringify(clip(key, MAX_NAME_LENGTH)));
  return shown.join(', ') + (keys.size > MAX_NAMES ? ' and more' : '');
}

function warnOnce(entry: Entry, keys: ReadonlySet<string>): void {
  if (warnedOf.has(entry)) return;
  warnedOf.add(entry);
  new Logger('McpModule').warn(
    `MCP ${entry.kind} ${entry.info.name} (${entry.label}): its route answers with what look like secrets, which agents get as ${REDACTED}: ${listKeys(keys)}. Remove them with \`hide\`, or list them in \`reveal\` if they are what it is for.`,
  );
}
