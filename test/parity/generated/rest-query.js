// Writes a query by the tables in docs/arguments.md, with none of the library's code.
import { TENANT } from './plan.js';

const isCompound = (value) => typeof value === 'object' && value !== null;
const isBlank = (value) =>
  value === null || (isCompound(value) && Object.values(value).every(isBlank));
const hasBlanks = (value) =>
  isBlank(value) || (isCompound(value) && Object.values(value).some(hasBlanks));
function withoutBlanks(value) {
  if (!isCompound(value)) return value;
  const kept = Object.entries(value)
    .filter(([, inner]) => !isBlank(inner))
    .map(([key, inner]) => [key, withoutBlanks(inner)]);
  return Array.isArray(value) ? kept.map(([, inner]) => inner) : Object.fromEntries(kept);
}
/** An element in which the agent sent nothing is left out before `fixed` could fill it. */
const emptiedIfOnlyFixed = (item) =>
  isCompound(item) && Object.values(item).every((one) => one === TENANT || isBlank(one))
    ? {}
    : item;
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
    if (parts.length === 1 && parts[0] === '') return void (expected.losesValue = true);
    checkSplit(parts, separator);
    if (parts.includes(null)) expected.refusal = 'null in a list';
    add(key, parts.join(separator));
  };
  const bracket = (key, value) => {
    if (!isCompound(value)) return add(key, value);
    if (isNested && Array.isArray(value) && value.length > 20) expected.losesValue = true;
    const keys = Array.isArray(value) ? [] : Object.keys(value);
    if (isNested && keys.length > 0 && keys.every((one) => /^\d$/.test(one)))
      expected.losesValue = true;
    const isPlainList = Array.isArray(value) && !Object.values(value).some(isCompound);
    for (const [step, inner] of Object.entries(value))
      bracket(`${key}[${isPlainList ? '' : step}]`, inner);
  };
  const repeat = (key, list) => {
    if (isNested && list.length > 20) expected.losesValue = true;
    for (const item of list) add(key, item);
  };
  // What is left without the blanks is written as if it had been sent so.
  const inBrackets = (name, given) => {
    const value = Array.isArray(given) ? given.map(emptiedIfOnlyFixed) : given;
    if (!hasBlanks(value)) return bracket(name, value);
    expected.losesValue = true;
    if (!isBlank(value)) write(name, withoutBlanks(value));
  };

  function write(name, value) {
    const field = query.fields.find((one) => one.name === name);
    const { style, separator } = field ?? {};
    const own = options.queryStyle;
    const documented = own ? undefined : style;
    const isList = Array.isArray(value);
    const isPlainList = isList && !value.some(isCompound);

    // Nothing parses the JSON text of an object that a class describes.
    if (field?.fields && !field.isList && isCompound(value) && !isNested && !own)
      expected.losesValue = true;

    if (!isCompound(value)) add(name, value);
    else if (own === 'json') add(name, JSON.stringify(value));
    else if (documented?.style === 'deepObject') inBrackets(name, value);
    else if (isList && value.length === 0) expected.losesValue = true;
    else if (own === 'comma' && isPlainList) join(name, value, ',');
    else if (documented && !documented.explode && isPlainList) {
      join(name, value, SEPARATORS[documented.style ?? 'form']);
    } else if (isNested && separator && value.length > 20) join(name, value, separator);
    else if (documented && isPlainList && (!isNested || value.length > 1)) {
      repeat(name, value);
    } else if (own === 'brackets' || isNested) inBrackets(name, value);
    else if (isPlainList) {
      if (separator && value.length === 1) checkSplit(value, separator);
      repeat(name, value);
    } else add(name, JSON.stringify(value));
  }

  for (const [name, value] of Object.entries(values)) write(name, value);
  return pairs.toString();
}
