/**
 * Reports a problem with a value. `clause` completes a sentence that starts with the value's name.
 */
export type Refuse = (name: string, clause: string) => void;

/** A value as it is written in a path, a query or a header. */
export function asText(value: unknown, name: string, refuse: Refuse): string {
  if (typeof value === 'string') {
    if (!/\p{Surrogate}/u.test(value)) return value;
    refuse(name, 'holds half of a Unicode character. Send well-formed text.');
  } else if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
    // Its last digits were lost in parsing, so as an id it might refer to another record.
    refuse(name, 'is too large to be exact as a number. Send it as a string.');
  } else if (typeof value === 'number' || typeof value === 'boolean' || typeof value === 'bigint') {
    return String(value);
  } else if (value instanceof Date) return value.toISOString();
  else refuse(name, 'must be a string, a number or a boolean.');
  return '';
}
