// Writes a query by the tables in docs/arguments.md, with none of the library's code.

const isCompound = (value) => typeof value === 'object' && value !== null;
const isBlank = (value) =>
  value === null || (isCompound(value) && Object.values(value).every(isBlank));
const SEPARATORS = { form: ',', pipeDelimited: '|', spaceDelimited: ' ' };

/** `expected` learns of what the manual says a URL loses, or a tool refuses. */
export function restQuery(values, { query, options }, isNested, expected) {
  const pairs = new URLSearchParams();
  const add = (key, value) => {
    if (value === null) expected.refusal = 'null in a list';
    pairs.append(key, String(value));
  };
  const checkSplit = (parts, separator) => {
    if (parts.some((part) => String(part).includes(separator))) expected.refusal = 'a separator';
  };
  const join = (key, parts, separator) => {
    checkSplit(parts, separator);
    if (parts.includes(null)) expected.refusal = 'null in a list';
    add(key, parts.join(separator));
  };
  const bracket = (key, value) => {
    if (value !== null && !isCompound(value)) return add(key, value);
    const kept = Object.entries(value ?? {}).filter(([, inner]) => !isBlank(inner));
    if (isBlank(value) || kept.length < Object.keys(value).length) expected.notice = true;
    const isPlainList = !kept.some(([, inner]) => isCompound(inner));
    for (const [index, [name, inner]] of kept.entries()) {
      const step = !Array.isArray(value) ? name : isPlainList ? '' : index;
      bracket(`${key}[${step}]`, inner);
    }
  };

  for (const [name, value] of Object.entries(values)) {
    const { style, separator } = query.fields.find((field) => field.name === name) ?? {};
    const own = options.queryStyle;
    const documented = own ? undefined : style;
    const isList = Array.isArray(value);
    const isPlainList = isList && !value.some(isCompound);

    if (!isCompound(value)) add(name, value);
    else if (own === 'json') add(name, JSON.stringify(value));
    else if (documented?.style === 'deepObject') bracket(name, value);
    else if (isList && value.length === 0) expected.notice = true;
    else if (own === 'comma' && isPlainList) join(name, value, ',');
    else if (documented && !documented.explode && isPlainList) {
      join(name, value, SEPARATORS[documented.style ?? 'form']);
    } else if (isNested && separator && value.length > 20) join(name, value, separator);
    else if (documented && isPlainList && (!isNested || value.length > 1)) {
      for (const item of value) add(name, item);
    } else if (own === 'brackets' || isNested) bracket(name, value);
    else if (isPlainList) {
      if (separator && value.length === 1) checkSplit(value, separator);
      for (const item of value) add(name, item);
    } else add(name, JSON.stringify(value));
  }
  return pairs.toString();
}
