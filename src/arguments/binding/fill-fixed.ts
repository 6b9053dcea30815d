import { isRecord } from '../../common/is-record.js';
import type { McpAuthorization } from '../../interfaces/authorization.interface.js';
import type { FixedField, Place } from './binding.interface.js';

/** A call's values, by their place in the request and under the app's names. */
export type PlaceValues = Record<Exclude<Place, 'body'>, Record<string, unknown>> & {
  body: unknown;
};

/** Sets the `fixed` fields. A value that would not arrive fails the call: it may be a filter. */
export async function fillFixed(
  placed: PlaceValues,
  fields: readonly FixedField[],
  authorization: McpAuthorization,
): Promise<void> {
  for (const { option, value: given, targets } of fields) {
    const value: unknown = typeof given === 'function' ? await given(authorization) : given;
    if (value === undefined)
      throw new Error(`The \`fixed\` function for "${option}" gave undefined.`);

    for (const { place, name } of targets) {
      if (place !== 'body' && isBlank(value)) {
        throw new Error(`\`fixed\` gave "${option}" an empty value, which only a body can carry.`);
      }
      for (const holder of [placed[place]].flat(Infinity)) {
        // A copy, so that no handler can change what the next call gets.
        if (isRecord(holder))
          holder[name] = typeof given === 'object' ? structuredClone(value) : value;
      }
    }
  }
}

function isBlank(value: unknown): boolean {
  if (typeof value !== 'object' || value instanceof Date) return value === undefined;
  return value === null || Object.values(value).every(isBlank);
}
