import { headerProblems } from '../client/transports/headers.js';
import { isRecord } from '../common/objects.js';
import {
  callback,
  checkOptions,
  count,
  listOf,
  object,
  objectWith,
  rule,
  text,
} from '../options/check-options.js';
import { CLIENT_RULES } from './create-test-client.js';
import type { McpParityCase, McpParityOptions } from './parity.interface.js';
import { bodyProblems } from './request-body.js';

const OPTION_RULES = { ...CLIENT_RULES, varying: listOf(text), reset: callback };
const CASE_RULES = {
  name: text,
  tool: text,
  arguments: object,
  request: objectWith({
    method: text,
    url: rule(
      'a path such as "/projects?page=2"',
      (value) => typeof value === 'string' && value.startsWith('/'),
    ),
    headers: object,
    body: rule('a body', () => true),
  }),
  headers: object,
  status: count,
  varying: listOf(text),
};

function caseProblems(one: McpParityCase): string[] {
  if (!isRecord(one) || one.tool === undefined || one.request?.url === undefined) {
    return ['it needs `tool` and `request.url`.'];
  }
  const problems = [
    ...checkOptions(one, CASE_RULES),
    ...[one.headers, one.request.headers].filter(isRecord).flatMap((own) => headerProblems(own!)),
  ];
  if (problems.length > 0) return problems;
  return bodyProblems(one.request.body, new Headers(one.request.headers).get('content-type'));
}

/** Lists every problem in the cases and options, before any case runs and changes data. */
export function checkCases(cases: readonly McpParityCase[], options: McpParityOptions): string[] {
  if (!Array.isArray(cases) || cases.length === 0) return ['it needs a list of at least one case.'];
  return [
    ...checkOptions(options, OPTION_RULES),
    ...(isRecord(options.headers) ? headerProblems(options.headers) : []),
    ...cases.flatMap((one, index) =>
      caseProblems(one).map((problem) => `In case ${index + 1}, ${problem}`),
    ),
  ];
}
