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
/** A longer text is a document, which is not searched. */
const MAX_PLAIN_TEXT = 65_536;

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
  const view = (masking.hidesKeys || masking.redactsSecrets) && viewAsJson(payload);
  const masked = view && maskJson(view.json, masking);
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
  return { payload: view.restore(bytes), notices };
}

/** A payload as the JSON that masking reads, and the way back to the payload's own form. */
interface JsonView {
  readonly json: Buffer;
  restore(masked: Buffer): Payload;
}

function viewAsJson(payload: Payload): JsonView | undefined {
  if (payload.kind === 'json')
    return { json: payload.bytes ?? Buffer.from(payload.text), restore: jsonPayloadOfBytes };
  if (payload.kind !== 'text') return undefined;
  const { text } = payload;
  const view = (json: string, toText: (masked: string) => string): JsonView | undefined => {
    const bytes = Buffer.from(json);
    if (!isValidJson(bytes)) return undefined;
    return {
      json: bytes,
      restore: (masked) => ({ kind: 'text', text: toText(masked.toString()) }),
    };
  };
  // A string by itself may be a credential, or a list of variables.
  if (!/^\s*[[{]/.test(text))
    return text.length <= MAX_PLAIN_TEXT ? view(JSON.stringify(text), JSON.parse) : undefined;
  // If a handler returns JSON as a string, the adapter sends it as text.
  return view(text, (masked) => masked) ?? view(linesToList(text), listToLines);
}

// NDJSON has one value on each line.
const linesToList = (lines: string): string => `[${lines.replace(/\n(?=[[{])/g, ',\n')}]`;
const listToLines = (list: string): string => list.slice(1, -1).replace(/,\n(?=[[{])/g, '\n');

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
