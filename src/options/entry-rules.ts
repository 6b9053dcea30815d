import { isMediaType } from '../common/media-type.js';
import { isRecord } from '../common/objects.js';
import type {
  McpEntryOptions,
  McpPromptOptions,
  McpResourceOptions,
} from '../interfaces/entry-options.interface.js';
import { toStandardSchema } from '../interfaces/schema.interface.js';
import type { McpToolOptions } from '../interfaces/tool-options.interface.js';
import {
  budget,
  callback,
  count,
  either,
  flag,
  listOf,
  object,
  oneOf,
  paging,
  prose,
  RESULT_RULES,
  rule,
  scope,
  text,
  type Rule,
} from './check-options.js';

export interface OptionsByKind {
  tool: McpToolOptions;
  resource: McpResourceOptions;
  prompt: McpPromptOptions;
}

const schema = rule(
  'a DTO class or a Standard Schema, such as z.object({})',
  (value) => typeof value === 'function' || toStandardSchema(value) !== undefined,
);
const schemaOrList = either(
  schema,
  rule('[Dto]', (value) => Array.isArray(value) && value.length === 1 && schema.accepts(value[0])),
);
const jsonSchema = rule(
  'a JSON Schema, or a function that gives one',
  (value) => either(object, callback).accepts(value) && !toStandardSchema(value),
);
const fixedValues = rule(
  'an object with a value or a function for each name',
  (value) => isRecord(value) && !Object.values(value).includes(undefined),
);
const descriptions = rule(
  'an object with a text for each argument',
  (value) => isRecord(value) && Object.values(value).every((one) => text.accepts(one)),
);
const completions = rule(
  'an object of functions or lists of strings',
  (value) =>
    isRecord(value) &&
    Object.values(value).every((one) => either(callback, listOf(prose)).accepts(one)),
);

const job: Rule = {
  ...rule(
    '{ status, arguments, state }',
    (value) => isRecord(value) && Boolean(value.status && value.arguments && value.state),
  ),
  keys: { status: text, arguments: callback, state: callback, cancel: text },
};

const mediaType = rule(
  'a media type, such as "text/csv"',
  (value) => typeof value === 'string' && isMediaType(value),
);
const fileField = rule(
  '{ name, maxCount }',
  (value) => isRecord(value) && text.accepts(value.name) && count.accepts(value.maxCount),
);

const nonEmptyList = (item: Rule): Rule =>
  rule(
    `a list that is not empty, each item ${item.expected}`,
    (value) => listOf(item).accepts(value) && (value as unknown[]).length > 0,
  );

const SHARED: Record<keyof McpEntryOptions, Rule> = {
  name: text,
  title: prose,
  description: prose,
  scopes: listOf(scope),
  tags: listOf(text),
  meta: object,
  server: either(text, listOf(text)),
  timeoutMs: count,
  redactErrors: either(callback, oneOf(false)),
};

/** A misspelt `omit` or `confirm` would silently expose more, so unknown options fail the boot. */
export const OPTION_RULES: {
  [Kind in keyof OptionsByKind]: Record<keyof OptionsByKind[Kind], Rule>;
} = {
  tool: {
    ...SHARED,
    readOnlyHint: flag,
    destructiveHint: flag,
    idempotentHint: flag,
    openWorldHint: flag,
    arguments: oneOf('flat', 'nested'),
    omit: listOf(text),
    fixed: fixedValues,
    nullable: either(flag, listOf(text)),
    argumentDescriptions: descriptions,
    queryStyle: oneOf('json', 'brackets', 'comma'),
    params: schema,
    query: schema,
    body: schemaOrList,
    headers: listOf(text),
    consumes: mediaType,
    accept: either(mediaType, nonEmptyList(mediaType)),
    files: nonEmptyList(either(text, fileField)),
    input: schema,
    inputJsonSchema: jsonSchema,
    output: schemaOrList,
    confirm: either(flag, callback),
    task: either(flag, oneOf('required'), job),
    resultBudget: budget,
    paging,
    ...RESULT_RULES,
    failedIf: callback,
    responseHeaders: listOf(text),
  },
  resource: {
    ...SHARED,
    ...RESULT_RULES,
    uri: text,
    uriTemplate: text,
    mimeType: text,
    list: callback,
    complete: completions,
  },
  prompt: { ...SHARED, input: schema, complete: completions },
};
