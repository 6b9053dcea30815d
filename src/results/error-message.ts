import { isRecord } from '../common/objects.js';

const MAX_TEXT_LENGTH = 500;
const MAX_REASONS = 10;
const MAX_DEPTH = 6;
/** Where filters and validation libraries put the reason, when it is not the body's `message`. */
const REASON_KEYS = [
  'message',
  'msg',
  'errmsg',
  'errMsg',
  'errorMsg',
  'detail',
  'error_description',
  'reason',
  'constraints',
  'errorMessage',
  'error_message',
  'messages',
  'errors',
  'fieldErrors',
  'formErrors',
  'issues',
  'violations',
  'children',
  'response',
  'details',
  'error',
  'description',
  'title',
];
/** The keys under these are the names of fields. */
const BY_FIELD_KEYS = ['errors', 'fieldErrors', 'constraints'];

/**
 * Finds the app's own message in an error body, preferring it to a phrase such as "Bad Request".
 */
export function findErrorMessage(body: unknown, statusPhrase: string): string {
  const stated = findStatedMessage(body);
  if (stated !== undefined && stated.toLowerCase() !== statusPhrase.toLowerCase()) return stated;
  const reasons = new Set(collectReasons(body, statusPhrase, 0));
  const shown = [...reasons].slice(0, MAX_REASONS).join('; ');
  return shown || (stated ?? statusPhrase);
}

function findStatedMessage(body: unknown): string | undefined {
  if (typeof body === 'string') return body.length <= MAX_TEXT_LENGTH ? body : undefined;
  if (Array.isArray(body))
    return body.every((item) => typeof item === 'string')
      ? body.join('; ') || undefined
      : undefined;
  if (!isRecord(body)) return undefined;
  return [body.message, body.detail, body.error, body.title].map(findStatedMessage).find(Boolean);
}

function collectReasons(body: unknown, phrase: string, depth: number, isByField = false): string[] {
  if (typeof body === 'string') {
    const isPhrase = body.toLowerCase() === phrase.toLowerCase();
    return body === '' || isPhrase || body.length > MAX_TEXT_LENGTH ? [] : [body];
  }
  if (depth > MAX_DEPTH) return [];
  const inner = (value: unknown, key = ''): string[] =>
    collectReasons(value, phrase, depth + 1, BY_FIELD_KEYS.includes(key));
  if (Array.isArray(body)) return body.slice(0, MAX_REASONS).flatMap((item) => inner(item));
  if (!isRecord(body)) return [];

  const named = REASON_KEYS.map((key) => inner(body[key], key));
  const found = named.find((reasons) => reasons.length > 0);
  // `{ errors: { email: 'is taken', title: 'is missing' } }`
  if (!isByField || (found && ('message' in body || 'fieldErrors' in body))) return found ?? [];
  return Object.entries(body)
    .slice(0, MAX_REASONS)
    .flatMap(([field, value]) => inner(value).map((reason) => `${field}: ${reason}`));
}
