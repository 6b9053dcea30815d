const DECIMAL = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i;
/** A double holds this many digits. Any further ones are noise from arithmetic, as in 0.1 * 3. */
const SURE_DIGITS = 15;

/**
 * Adds in decimal, so that 0.1 + 0.2 is 0.3. Returns a number if that is exact. Otherwise returns
 * a BigInt for a whole total, or a string if strings were added. As in SQL, nulls are skipped.
 */
export function sum(
  list: unknown,
  pick: ((element: unknown) => unknown) | undefined,
  onNull: () => void,
): number | bigint | string {
  const isList = typeof list === 'object' && list !== null && Symbol.iterator in list;
  if (!isList || (pick !== undefined && typeof pick !== 'function'))
    throw new TypeError('sum() takes a list, such as rows.map((row) => row.amount).');
  /** Subtotals by number of decimal places: 12.50 adds 1250n to the entry for 2. */
  const totals = new Map<number, bigint>([[0, 0n]]);
  let hasStrings = false;
  let index = 0;
  for (const element of list as Iterable<unknown>) {
    const value = pick ? pick(element) : element;
    hasStrings ||= typeof value === 'string';
    if (value === null) onNull();
    else {
      const [digits, places] = readDecimal(value, index);
      totals.set(places, (totals.get(places) ?? 0n) + digits);
    }
    index++;
  }

  const places = Math.max(...totals.keys());
  const total = [...totals].reduce(
    (all, [own, digits]) => all + digits * 10n ** BigInt(places - own),
    0n,
  );
  const text = writeDecimal(total, places);
  const number = Number(text);
  if (!text.includes('.')) return Number.isSafeInteger(number) ? number : BigInt(text);
  const isExact = writeDecimal(...readDecimal(String(number), 0)) === text;
  return isExact || !hasStrings ? number : text;
}

function readDecimal(value: unknown, index: number): [digits: bigint, places: number] {
  if (typeof value === 'bigint') return [value, 0];
  if (Number.isSafeInteger(value)) return [BigInt(value as number), 0];
  const text =
    typeof value === 'number'
      ? writeWithoutNoise(value)
      : typeof value === 'string'
        ? value.trim()
        : '';
  const [, sign, whole = '', fraction = '', exponent = 0] = DECIMAL.exec(text) ?? [];
  if (whole + fraction === '') {
    const shown =
      typeof value === 'string'
        ? JSON.stringify(value.slice(0, 40))
        : typeof value === 'object'
          ? 'an object'
          : String(value as number);
    throw new TypeError(
      `sum() takes numbers and strings such as "12.50", and element ${index} is ${shown}.`,
    );
  }
  const places = fraction.length - Number(exponent);
  const digits = BigInt(`${sign === '-' ? sign : ''}${whole}${fraction}`);
  return places < 0 ? [digits * 10n ** BigInt(-places), 0] : [digits, places];
}

function writeWithoutNoise(value: number): string {
  const text = String(value);
  if (text.length <= SURE_DIGITS) return text;
  // Only a run of zeros or nines is noise. A large amount with cents may really have 16 digits.
  const rounded = String(Number(value.toPrecision(SURE_DIGITS)));
  return rounded.length <= text.length - 4 ? rounded : text;
}

function writeDecimal(total: bigint, places: number): string {
  const digits = String(total < 0n ? -total : total).padStart(places + 1, '0');
  const point = digits.length - places;
  const fraction = digits.slice(point).replace(/0+$/, '');
  return `${total < 0n ? '-' : ''}${digits.slice(0, point)}${fraction && `.${fraction}`}`;
}
