import { Failure } from '../../common/failure.js';
import { isRecord } from '../../common/objects.js';
import type { BindingCaller } from '../signature.interface.js';
import type { Binding, PathStep } from './binding.interface.js';
import { describeLongFixedList } from './misread-query.js';
import type { PlaceValues } from './places.js';
import { isRequired } from './problem-text.js';

/** Said of an object that holds a fixed value in an update. */
export const MAY_REPLACE = 'It may replace the stored object, so include the fields to keep.';

/**
 * Sets the `fixed` fields. A value that could not be sent fails the call, as it may be a tenant
 * filter.
 */
export async function fillFixed(
  placed: PlaceValues,
  { fixed, query }: Binding,
  { authorization, limits }: BindingCaller,
): Promise<void> {
  // Each element of a list gets the value, so a short list of `{}` could make a huge request.
  let room = limits?.maxBodyBytes ?? Infinity;

  for (const field of fixed) {
    const { option, value: given, targets } = field;
    // A copy, so that no handler can change what the next call gets.
    const value: unknown =
      typeof given === 'function' ? await given(authorization) : structuredClone(given);
    if (value === undefined)
      throw new Error(`The \`fixed\` function for "${option}" gave undefined.`);
    const longList = describeLongFixedList(field, value, query);
    if (longList) throw new Error(longList);

    const size = option.length + (typeof value === 'bigint' ? 0 : JSON.stringify(value).length);
    const fill = (holder: unknown, path: readonly PathStep[], at = 0): unknown => {
      if (Array.isArray(holder)) return holder.map((item) => fill(item, path, at));
      if (!isRecord(holder)) return holder;
      const { name, ifAbsent } = path[at]!;
      if (at === path.length - 1) {
        if ((room -= size) >= 0) return { ...holder, [name]: value };
        throw Failure.invalidArguments([
          `They make a request of more than limits.maxBodyBytes (${limits?.maxBodyBytes} bytes). Send less.`,
        ]);
      }
      const inner = Object.hasOwn(holder, name) ? holder[name] : undefined;
      if (inner === undefined && ifAbsent === 'skip') return holder;
      if (inner === undefined && ifAbsent === 'refuse') {
        const names = path.slice(0, at + 1).map((step) => step.name);
        throw Failure.invalidArguments([`${isRequired(names.join('.'))} ${MAY_REPLACE}`]);
      }
      return { ...holder, [name]: fill(inner ?? {}, path, at + 1) };
    };

    for (const { place, path } of targets) {
      if (place !== 'body' && isBlank(value)) {
        throw new Error(`\`fixed\` gave "${option}" an empty value, which only a body can carry.`);
      }
      Object.assign(placed, { [place]: fill(placed[place], path) });
    }
  }
}

function isBlank(value: unknown): boolean {
  if (typeof value !== 'object' || value instanceof Date) return value === undefined;
  return value === null || Object.values(value).every(isBlank);
}
